package io.tensorflux.internal.autodiff;

import java.util.Arrays;
import java.util.List;

import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.trace.BodyInput;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;

/** Short forms for the ops that gradient rules build. Shapes and axes are int32. */
class OpEmitter {

	final Ops tf;

	OpEmitter(Ops tf) {
		this.tf = tf;
	}

	final OpRequest start(String type, Output<?>... inputs) {
		return OpRequest.of(this.tf, type, inputs);
	}

	final Output<?> op(String type, Output<?>... inputs) {
		return start(type, inputs).first();
	}

	final Output<?> add(Output<?> a, Output<?> b) {
		return op("AddV2", a, b);
	}

	final Output<?> sub(Output<?> a, Output<?> b) {
		return op("Sub", a, b);
	}

	final Output<?> mul(Output<?> a, Output<?> b) {
		return op("Mul", a, b);
	}

	final Output<?> div(Output<?> a, Output<?> b) {
		return op("RealDiv", a, b);
	}

	final Output<?> reshape(Output<?> value, Output<?> shape) {
		return op("Reshape", value, shape);
	}

	final Output<?> cast(Output<?> value, DataType type) {
		return (value.dataType() == type) ? value : start("Cast", value).attr("DstT", type).first();
	}

	final Output<?> int32(Output<?> value) {
		return cast(value, DataType.DT_INT32);
	}

	final Output<?> scalar(int value) {
		return Recorder.constant(this.tf, Tensor.scalar(value));
	}

	final Output<?> ints(int... values) {
		return Recorder.constant(this.tf, Tensor.of(values));
	}

	final Output<?> number(double value, DataType type) {
		return Recorder.constant(this.tf, Tensor.scalar(value).cast(DType.find(type).orElseThrow()));
	}

	final Output<?> stack(int axis, Output<?>... values) {
		return start("Pack").list(List.of(values)).attr("axis", axis).first();
	}

	final Output<?> concat(List<? extends Operand<?>> values, Output<?> axis) {
		return start("ConcatV2").list(values).inputs(axis).first();
	}

	final Output<?> shape(Output<?> value) {
		Shape known = BodyInput.contentShape(value);
		return known.hasUnknownDimension() ? op("Shape", value)
				: ints(Arrays.stream(known.asArray()).mapToInt(Math::toIntExact).toArray());
	}

	/** Turns negative axes into ones that count from the front. */
	final Output<?> axes(Output<?> axes, Output<?> of) {
		return op("FloorMod", int32(axes), op("Maximum", op("Size", shape(of)), scalar(1)));
	}

	final Output<?> zerosLike(Output<?> value) {
		if (value.dataType() == DataType.DT_RESOURCE) {
			return op("Fill", shape(value), number(0, BodyInput.variableType(value)));
		}
		return op("ZerosLike", value);
	}

	final Output<?> sumLastAxis(Output<?> value) {
		return start("Sum", value, scalar(-1)).attr("keep_dims", true).first();
	}

	/** Sums a gradient over the axes along which a value was broadcast. */
	final Output<?> unbroadcast(Output<?> gradient, Output<?> value) {
		Shape shape = RecordedOp.shapeOf(value);
		if (!shape.hasUnknownDimension() && Shapes.same(shape, RecordedOp.shapeOf(gradient))) {
			return gradient;
		}
		return reshape(op("Sum", gradient, op("BroadcastGradientArgs", shape(value), shape(gradient))), shape(value));
	}

}
