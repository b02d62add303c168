package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;

/**
 * Has a convolution pad its input itself, which saves the copy that a {@code Pad} makes.
 */
final class PaddingRule {

	private PaddingRule() {
	}

	/**
	 * Returns the tensor that the layer should read, and changes its attributes to match.
	 */
	static String fold(WorkingGraph graph, Layer layer, Map<String, AttrValue> attributes) {
		String input = layer.product.getInput(0);
		NodeDef pad = graph.node(input);
		boolean padsWithZeros = pad.getOp().equals("Pad") || (pad.getOp().equals("PadV2")
				&& graph.literal(pad.getInput(2)).filter(Tensor.scalar(0f)::equals).isPresent());
		if (!padsWithZeros || !graph.isReplaceable(pad) || !Attrs.text(layer.product, "padding").equals("VALID")) {
			return input;
		}
		Shape picture = graph.shape(pad.getInput(0));
		long[] sides = graph.literal(pad.getInput(1))
			.map(value -> value.cast(DType.INT64).toLongArray())
			.orElse(new long[0]);
		if (sides.length != 8 || sides[0] + sides[1] + sides[6] + sides[7] != 0 || picture.numDimensions() != 4
				|| picture.get(1) <= 0 || picture.get(2) <= 0) {
			return input;
		}
		if (IntStream.of(1, 2)
			.allMatch(axis -> isSame(layer, axis, picture.get(axis), sides[2 * axis], sides[2 * axis + 1]))) {
			attributes.put("padding", Attrs.of("SAME"));
		}
		else if (!layer.isDepthwise()
				&& IntStream.range(2, 6).allMatch(side -> sides[side] < layer.weights.shape().get(side / 2 - 1))) {
			attributes
				.putAll(Attrs.map("padding", "EXPLICIT", "explicit_paddings", Arrays.stream(sides).boxed().toList()));
		}
		else {
			return input;
		}
		graph.count(Rewrite.FOLDED_PADDING);
		return pad.getInput(0);
	}

	/**
	 * Tells whether the padding called SAME would add just this much on both sides of an
	 * axis.
	 */
	private static boolean isSame(Layer layer, int axis, long length, long before, long after) {
		long stride = layer.product.getAttrOrThrow("strides").getList().getI(axis);
		long total = Math.max(0, (length - 1) / stride * stride + layer.weights.shape().get(axis - 1) - length);
		return before == total / 2 && after == total - before;
	}

}
