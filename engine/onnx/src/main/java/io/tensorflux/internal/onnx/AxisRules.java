package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.Map;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.graph.Attrs;

import static io.tensorflux.internal.onnx.OpTranslation.axis;
import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/** Translates the ops that combine the values along an axis. */
final class AxisRules {

	/** A sum of this many equal floats drifts by some 1e-5 of itself. */
	private static final long MAX_FLOAT_TERMS = 8192;

	private static final int ONNX_DOUBLE = 11;

	private AxisRules() {
	}

	static void addTo(OpRules rules) {
		rules.addForFloats("Softmax LogSoftmax", op -> {
			refuseUnless(op.rank(0) > 0);
			return op.op(op.node.getOp(), op.in(0));
		});
		rules.addForFloats("Mean", op -> isLongSum(op) ? reduceInDoubles(op)
				: isMeanOfPixels(op) ? meanOfPixels(op) : reduce(op, "ReduceMean", op.in(0)));
		// ONNX Runtime may reduce integers as floats, which is exact only for small ones
		// such as lengths.
		rules.add("Sum Prod Max Min", op -> {
			refuseUnless(op.type(0) == DataType.DT_FLOAT
					|| (OpRules.isNumber(op.type(0)) && op.facts.dependsOnlyOnShapes(op.tensor(0))));
			return (op.node.getOp().equals("Sum") && isLongSum(op)) ? reduceInDoubles(op)
					: reduce(op, "Reduce" + op.node.getOp(), op.in(0));
		});
		rules.add("All Any", op -> op.cast(reduce(op, op.node.getOp().equals("All") ? "ReduceMin" : "ReduceMax",
				op.cast(op.in(0), DataType.DT_INT32)), DataType.DT_BOOL));
		rules
			.addForFloats("ArgMax ArgMin",
					op -> op.cast(
							op.op(op.node.getOp(), op.in(0),
									Map.of("axis", axis(op.integers(1)[0], op.rank(0)), "keepdims", 0)),
							op.resultType()));
		rules.addForFloats("L2Loss",
				op -> op.op("Mul", op.op("ReduceSumSquare", op.in(0), Map.of("keepdims", 0)), 0.5f));
		rules.add("Cumsum", op -> {
			refuseUnless(OpRules.isNumber(op.type(0)));
			return op.op("CumSum", op.in(0), axis(op.integers(1)[0], op.rank(0)),
					Map.of("exclusive", Attrs.get(op.node, "exclusive").getB() ? 1 : 0, "reverse",
							Attrs.get(op.node, "reverse").getB() ? 1 : 0));
		});
	}

	/** To ONNX, an empty list means all axes. To TensorFlow, it means none. */
	private static String reduce(OpTranslation op, String type, String values) {
		long[] axes = axes(op);
		return (axes.length == 0) ? values
				: op.op(type, values, axes, Map.of("keepdims", Attrs.get(op.node, "keep_dims").getB() ? 1 : 0));
	}

	/**
	 * TensorFlow sums values that lie next to each other as a tree, which stays accurate
	 * for a long recording. ONNX Runtime adds them one after the other.
	 */
	private static boolean isLongSum(OpTranslation op) {
		long[] axes = axes(op);
		if (op.type(0) != DataType.DT_FLOAT || axes.length == 0) {
			return false;
		}
		long terms = Shape.of(Arrays.stream(axes).map(axis -> op.shape(0).get((int) axis)).toArray()).size();
		return (terms < 0 || terms > MAX_FLOAT_TERMS)
				&& Arrays.stream(op.shape(0).asArray()).skip(axes[axes.length - 1] + 1).allMatch(length -> length == 1);
	}

	private static String reduceInDoubles(OpTranslation op) {
		return op.cast(reduce(op, "Reduce" + op.node.getOp(), op.op("Cast", op.in(0), Map.of("to", ONNX_DOUBLE))),
				DataType.DT_FLOAT);
	}

	private static long[] axes(OpTranslation op) {
		long[] axes = Arrays.stream(op.integers(1)).map(axis -> axis(axis, op.rank(0))).sorted().distinct().toArray();
		refuseUnless(axes.length == op.integers(1).length && op.shape(0).size() != 0);
		return axes;
	}

	private static boolean isMeanOfPixels(OpTranslation op) {
		return op.rank(0) == 4 && Arrays.equals(axes(op), new long[] { 1, 2 });
	}

	/** This op reads a convolution's result in the layout that it already has. */
	private static String meanOfPixels(OpTranslation op) {
		String means = op.op("GlobalAveragePool", WindowRules.channelsFirst(op, 0));
		return Attrs.get(op.node, "keep_dims").getB() ? WindowRules.channelsLast(op, means) : op.op("Flatten", means);
	}

}
