package io.tensorflux.internal.onnx;

import java.util.Map;

import io.tensorflux.DType;
import io.tensorflux.Tensor;

/**
 * Multiplies by a weight in integers of eight bits. Each column of the weight has a scale
 * of its own, and so has each row of the input. ONNX Runtime's own op takes one scale for
 * the whole input, with which one caller's large values would wipe out another's in the
 * same batch.
 */
final class Int8Product {

	/** A smaller weight gains less than the rounding of its input costs. */
	static final int LEAST_BYTES = 16 << 10;

	/**
	 * With AVX2, sums of two products saturate at 16 bits unless weights keep to seven.
	 */
	private static final float LARGEST_WEIGHT = 63;

	private static final float LARGEST_INPUT = 127;

	private static final float LEAST_SCALE = 1e-30f;

	private static final int ONNX_INT8 = 3;

	private Int8Product() {
	}

	static String write(OpTranslation op, String input, String weights) {
		op.writer.countNarrowProduct();
		// ONNX Runtime computes the ops on the weights once, as it loads the graph.
		String columnScales = scales(op,
				op.op("ReduceMax", op.op("Abs", weights), new long[] { 0 }, Map.of("keepdims", 0)), LARGEST_WEIGHT);
		String columns = op.op("Cast", op.op("Round", op.op("Div", weights, columnScales)), Map.of("to", ONNX_INT8));
		String rowScales = scales(op, op.op("ReduceMax", op.op("Abs", input), new long[] { -1 }), LARGEST_INPUT);
		Tensor zero = Tensor.scalar(128).cast(DType.UINT8);
		String rows = op.op("QuantizeLinear", op.op("Mul", input, op.op("Reciprocal", rowScales)), 1f, zero);
		return op.op("Mul",
				op.op(OnnxWriter.CONTRIBUTED + "MatMulIntegerToFloat", rows, columns, 1f, columnScales, zero),
				rowScales);
	}

	private static String scales(OpTranslation op, String largestValues, float largestInteger) {
		return op.op("Add", op.op("Mul", largestValues, 1 / largestInteger), LEAST_SCALE);
	}

}
