package io.tensorflux.internal.onnx;

import java.util.stream.LongStream;

import org.apache.commons.lang3.ArrayUtils;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.spi.Precision;

import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/** Translates matrix products. */
final class ProductRules {

	private ProductRules() {
	}

	static void addTo(OpRules rules) {
		rules.addForFloats("MatMul", op -> {
			refuseUnless(op.rank(0) == 2 && op.rank(1) == 2);
			return product(op, "transpose_a", "transpose_b");
		});
		rules.addForFloats("BatchMatMulV2 BatchMatMulV3", op -> {
			refuseUnless(op.rank(0) >= 2 && op.rank(1) >= 2 && op.type(1) == DataType.DT_FLOAT
					&& op.resultType() == DataType.DT_FLOAT);
			return product(op, "adj_x", "adj_y");
		});
		rules.addForFloats("Einsum", EinsumRule::translate);
	}

	/** Multiplies by the value that a rule has made of one input. */
	static String multiply(OpTranslation op, String left, String right, int rightInput, boolean rightIsMatrix) {
		boolean isWeight = op.facts.graph.constant(op.tensor(rightInput))
			.filter(weight -> weight.bytes() >= Int8Product.LEAST_BYTES)
			.isPresent();
		return (op.writer.precision == Precision.INT8 && isWeight && rightIsMatrix) ? Int8Product.write(op, left, right)
				: op.op("MatMul", left, right);
	}

	private static String product(OpTranslation op, String transposesLeft, String transposesRight) {
		return multiply(op, factor(op, 0, transposesLeft), factor(op, 1, transposesRight), 1, op.rank(1) == 2);
	}

	private static String factor(OpTranslation op, int input, String transposes) {
		long[] order = LongStream.range(0, op.rank(input)).toArray();
		if (Attrs.get(op.node, transposes).getB()) {
			ArrayUtils.swap(order, order.length - 2, order.length - 1);
		}
		return op.transpose(op.in(input), order);
	}

}
