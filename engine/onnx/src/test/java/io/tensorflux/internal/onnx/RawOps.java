package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

import org.tensorflow.Operand;
import org.tensorflow.OperationBuilder;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TfOperands;

/** Writes ops by their TensorFlow names, so that a table of cases stays short. */
record RawOps(Ops tf, Operand<?> x, Random random) {

	/**
	 * Adds an op and returns its first output. A map holds attributes, a list is a list
	 * of inputs, and a number or an array becomes a constant.
	 */
	Operand<?> op(String type, Object... arguments) {
		OperationBuilder op = this.tf.scope().opBuilder(type, type);
		for (Object argument : arguments) {
			if (argument instanceof Map<?, ?> attributes) {
				attributes.forEach((name, value) -> set(op, (String) name, value));
			}
			else if (argument instanceof List<?> inputs) {
				op.addInputList(inputs.stream().map(input -> operand(input).asOutput()).toArray(Output<?>[]::new));
			}
			else {
				op.addInput(operand(argument).asOutput());
			}
		}
		return op.build().output(0);
	}

	/** Applies an op to the argument and then the others. */
	Operand<?> onX(String type, Object... others) {
		return op(type, Stream.concat(Stream.of(this.x), Stream.of(others)).toArray());
	}

	/** Returns a constant with values between -1 and 1. */
	Operand<?> weights(long... shape) {
		return operand(Tensor.of(this.random.doubles(Shape.of(shape).size(), -1, 1).toArray())
			.cast(DType.FLOAT32)
			.reshape(shape));
	}

	Operand<?> cast(Operand<?> value, DataType type) {
		return op("Cast", value, Map.of("DstT", type));
	}

	/** Returns the length of one of the argument's axes. */
	Operand<?> length(int axis) {
		return op("StridedSlice", onX("Shape"), ints(axis), ints(axis + 1), ints(1), Map.of("shrink_axis_mask", 1));
	}

	Operand<?> pack(Object... values) {
		return op("Pack", List.of(values));
	}

	static int[] ints(int... values) {
		return values;
	}

	private Operand<?> operand(Object value) {
		if (value instanceof Operand<?> operand) {
			return operand;
		}
		if (value instanceof Float number) {
			return this.tf.constant(number);
		}
		if (value instanceof Integer number) {
			return this.tf.constant(number);
		}
		if (value instanceof int[][] numbers) {
			return this.tf.constant(numbers);
		}
		return (value instanceof int[] numbers) ? this.tf.constant(numbers)
				: TfOperands.constant(this.tf, (Tensor) value);
	}

	private static void set(OperationBuilder op, String name, Object value) {
		if (value instanceof String text) {
			op.setAttr(name, text);
		}
		else if (value instanceof Boolean flag) {
			op.setAttr(name, flag);
		}
		else if (value instanceof Float number) {
			op.setAttr(name, number);
		}
		else if (value instanceof Integer number) {
			op.setAttr(name, number.longValue());
		}
		else if (value instanceof DataType type) {
			op.setAttr(name, type);
		}
		else {
			op.setAttr(name, Arrays.stream((int[]) value).asLongStream().toArray());
		}
	}

}
