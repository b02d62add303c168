package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.tensorflow.proto.DataType;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.optimize.MagnitudeBounds;

import static io.tensorflux.internal.onnx.OpTranslation.axis;
import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/** Translates the ops that work on each element by itself. */
final class ArithmeticRules {

	/** Casting a float beyond this to an integer gives what the processor pleases. */
	private static final float LARGEST_INTEGER = 2e9f;

	private static final int MAX_COLOURS = 4;

	private ArithmeticRules() {
	}

	static void addTo(OpRules rules) {
		addFunctions(rules);
		addOperators(rules);
		addLogic(rules);
		rules.add("Cast", ArithmeticRules::cast);
		rules.addForFloats(OpTrait.BATCH_NORM.names(), ArithmeticRules::batchNorm);
		rules.addWithOutputs("Assert", op -> {
			refuseUnless(op.rank(0) == 0);
			op.require(op.in(0));
			return List.of();
		});
	}

	private static void addFunctions(OpRules rules) {
		rules.addForFloats(
				"Relu Elu Selu Softplus Softsign Tanh Erf Exp Log Sqrt Sin Cos Floor Ceil Round Sign Reciprocal",
				op -> op.op(op.node.getOp(), op.in(0)));
		rules.addForNumbers("Abs Neg", op -> op.op(op.node.getOp(), op.in(0)));
		rules.addForFloats("IsNan", op -> op.op("IsNaN", op.in(0)));
		rules.addForFloats("Relu6", op -> op.op("Clip", op.in(0), 0f, 6f));
		rules.addForFloats("LeakyRelu",
				op -> op.op("LeakyRelu", op.in(0), Map.of("alpha", Attrs.get(op.node, "alpha").getF())));
		rules.addForFloats("Rsqrt", op -> op.op("Reciprocal", op.op("Sqrt", op.in(0))));
		rules.addForNumbers("Square", op -> op.op("Mul", op.in(0), op.in(0)));
		// ONNX Runtime's own sigmoid is exact only to 1e-7, and so puts rare events out
		// of order.
		rules.addForFloats("Sigmoid",
				op -> op.op("Reciprocal", op.op("Add", op.op("Exp", op.op("Neg", op.in(0))), 1f)));
		rules.addForFloats("Erfc", op -> {
			refuseUnless(op.facts.isOnlySummed(op.node));
			return op.op("Sub", 1f, op.op("Erf", op.in(0)));
		});
	}

	private static void addOperators(OpRules rules) {
		rules.addForNumbers("Add AddV2", op -> binary(op, "Add"));
		rules.addForNumbers("Sub Mul", op -> binary(op, op.node.getOp()));
		rules.addForFloats("Div RealDiv", op -> binary(op, "Div"));
		rules.addForFloats("Pow", op -> binary(op, "Pow"));
		rules.addForFloats("DivNoNan", op -> op.op("Where", op.op("Equal", op.in(1), 0f), 0f, binary(op, "Div")));
		rules.addForNumbers("Maximum", op -> extreme(op, "Max", "Greater"));
		rules.addForNumbers("Minimum", op -> extreme(op, "Min", "Less"));
		rules.addForNumbers("SquaredDifference", op -> {
			String difference = binary(op, "Sub");
			return op.op("Mul", difference, difference);
		});
		rules.addForNumbers("FloorMod", ArithmeticRules::remainder);
		// ONNX divides towards zero, which is one too high for a negative number with a
		// remainder.
		rules.addForNumbers("FloorDiv", op -> op.op("Sub", binary(op, "Div"), op.cast(
				op.op("And", op.op("Less", op.in(0), op.like(0, 0)), op.op("Greater", remainder(op), op.like(0, 0))),
				op.type(0))));
		rules.addForFloats("AddN", op -> {
			IntStream.range(1, op.inputCount()).forEach(i -> requireSameShape(op, 0, i));
			return op.op("Sum", IntStream.range(0, op.inputCount()).mapToObj(op::in).toArray());
		});
		rules.addForFloats("BiasAdd", op -> {
			refuseUnless(op.rank(0) > 1);
			return op.op("Add", op.in(0), perChannel(op, 1, channelAxis(op)));
		});
	}

	private static void addLogic(OpRules rules) {
		Map.of("Less", "Less", "LessEqual", "LessOrEqual", "Greater", "Greater", "GreaterEqual", "GreaterOrEqual")
			.forEach((type, onnx) -> rules.addForNumbers(type, op -> binary(op, onnx)));
		rules.add("Equal NotEqual", op -> {
			refuseUnless(op.type(0) != DataType.DT_UINT8);
			return op.node.getOp().equals("Equal") ? binary(op, "Equal") : op.op("Not", binary(op, "Equal"));
		});
		rules.add("LogicalAnd", op -> binary(op, "And"));
		rules.add("LogicalOr", op -> binary(op, "Or"));
		rules.add("LogicalNot", op -> op.op("Not", op.in(0)));
		rules.addForNumbers("SelectV2", op -> op.op("Where", op.in(0), op.in(1), op.in(2)));
		rules.addForNumbers("Select", op -> {
			requireSameShape(op, 1, 0);
			requireSameShape(op, 1, 2);
			return op.op("Where", op.in(0), op.in(1), op.in(2));
		});
	}

	private static String binary(OpTranslation op, String type) {
		refuseUnless(op.shape(0).size() != 0 && op.shape(1).size() != 0);
		// ONNX Runtime takes ten times as long to repeat a few colours' constants for
		// each pixel as for each line.
		long colours = op.shape(1).size();
		if (op.rank(0) == 4 && op.shape(0).get(2) > 1 && op.literal(1).isPresent() && colours > 1
				&& colours <= MAX_COLOURS && op.rank(1) <= 4 && op.shape(0).get(3) == colours
				&& op.shape(1).get(op.rank(1) - 1) == colours) {
			return op.op(type, op.in(0), op.op("Expand", op.in(1), new long[] { op.shape(0).get(2), colours }));
		}
		return op.op(type, op.in(0), op.in(1));
	}

	/**
	 * Some releases of ONNX Runtime compare large 64-bit integers wrongly in their own
	 * Max and Min.
	 */
	private static String extreme(OpTranslation op, String type, String comparison) {
		return (op.type(0) == DataType.DT_FLOAT) ? binary(op, type)
				: op.op("Where", binary(op, comparison), op.in(0), op.in(1));
	}

	/**
	 * An integer division by zero would end the process, so the divisor must be a
	 * positive constant.
	 */
	private static String remainder(OpTranslation op) {
		refuseUnless(op.type(0) != DataType.DT_FLOAT && Arrays.stream(op.integers(1)).allMatch(divisor -> divisor > 0));
		return binary(op, "Mod");
	}

	private static void requireSameShape(OpTranslation op, int first, int second) {
		refuseUnless(op.rank(first) == op.rank(second));
		if (!op.facts.sizes.lengths(op.tensor(first)).equals(op.facts.sizes.lengths(op.tensor(second)))) {
			op.requireEqual(op.op("Shape", op.in(first)), op.op("Shape", op.in(second)));
		}
	}

	private static String cast(OpTranslation op) {
		DataType target = op.resultType();
		if (op.type(0) != DataType.DT_FLOAT || target == DataType.DT_FLOAT || target == DataType.DT_BOOL) {
			return op.cast(op.in(0), target);
		}
		refuseUnless(target != DataType.DT_UINT8);
		op.require(op.op("Less", op.op("ReduceMax", op.op("Abs", op.in(0)), Map.of("keepdims", 0)), LARGEST_INTEGER));
		return op.cast(op.in(0), target);
	}

	private static int channelAxis(OpTranslation op) {
		return Attrs.text(op.node, "data_format").startsWith("NC") ? 1 : op.rank(0) - 1;
	}

	/**
	 * Returns a vector, which must have one value for each channel, in a shape that
	 * broadcasts along that axis.
	 */
	private static String perChannel(OpTranslation op, int input, int axis) {
		refuseUnless(
				op.rank(input) == 1 && op.shape(input).get(0) > 0 && op.shape(input).get(0) == op.shape(0).get(axis));
		return (axis == op.rank(0) - 1) ? op.in(input)
				: op.op("Unsqueeze", op.in(input), LongStream.range(1, op.rank(0) - axis).toArray());
	}

	/**
	 * Keras 2 writes a layer norm as a batch norm in training mode, which takes its own
	 * means.
	 */
	private static String batchNorm(OpTranslation op) {
		refuseUnless(op.rank(0) >= 4 && op.facts.graph.onlyFirstOutputIsRead(op.node));
		int axis = channelAxis(op);
		boolean isTraining = Attrs.get(op.node, "is_training").getB();
		long[] others = LongStream.range(0, op.rank(0)).filter(other -> other != axis).toArray();
		String mean = isTraining ? op.op("ReduceMean", op.in(0), others) : perChannel(op, 3, axis);
		boolean centresFirst = isTraining || hasLargeShift(op);
		String values = centresFirst ? op.op("Sub", op.in(0), mean) : op.in(0);
		String variance = isTraining ? op.op("ReduceMean", op.op("Mul", values, values), others)
				: perChannel(op, 4, axis);
		String factor = op.op("Div", perChannel(op, 1, axis),
				op.op("Sqrt", op.op("Add", variance, Attrs.get(op.node, "epsilon").getF())));
		// One product and one sum of constants is the form that moves into a convolution.
		return op.op("Add", op.op("Mul", values, factor), centresFirst ? perChannel(op, 2, axis)
				: op.op("Sub", perChannel(op, 2, axis), op.op("Mul", mean, factor)));
	}

	/**
	 * Values near a large mean would lose their difference from it if they were scaled
	 * first.
	 */
	private static boolean hasLargeShift(OpTranslation op) {
		double[] means = op.literal(3).map(Tensor::toDoubleArray).orElse(new double[0]);
		double[] variances = op.literal(4).map(Tensor::toDoubleArray).orElse(new double[0]);
		return means.length == 0 || means.length != variances.length
				|| IntStream.range(0, means.length)
					.anyMatch(i -> Math.abs(means[i]) > MagnitudeBounds.MAX_OFFSET
							* Math.sqrt(variances[i] + Attrs.get(op.node, "epsilon").getF()));
	}

}
