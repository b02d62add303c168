package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;

/**
 * Writes each {@link ConvolutionLayer} as one convolution and one bias, with its scales
 * moved into the weights. It uses only public ops. TensorFlow fuses those with each other
 * and with the activation where it knows that to be right.
 * <p>
 * Matrix products are left alone. Scaling their results costs little, and their inputs
 * are often raw features whose exact differences scaled weights would round away.
 */
final class LayerPass {

	/**
	 * Larger weights belong to layers with few pixels, whose results cost little to scale
	 * in each call. They get no scaled copy.
	 */
	private static final long MAX_FOLDED_BYTES = 2 << 20;

	private LayerPass() {
	}

	static void apply(WorkingGraph graph) {
		graph.rewriteEach(Set.of("Conv2D", "DepthwiseConv2dNative"),
				product -> graph.constant(product.getInput(1))
					.filter(constant -> isOrdinary(graph, product, constant.shape()))
					.ifPresent(constant -> rewrite(graph, new ConvolutionLayer(graph, product, constant))));
	}

	/** Tells whether the result's channels lie along the last axes of the weights. */
	private static boolean isOrdinary(WorkingGraph graph, NodeDef product, Shape filter) {
		Shape input = graph.shape(product.getInput(0));
		if (!WorkingGraph.isFloat(product) || filter.size() == 0 || input.numDimensions() != filter.numDimensions()) {
			return false;
		}
		return filter.numDimensions() == 4 && ConvolutionLayer.hasChannelsLast(product) && input.get(3) == filter.get(2)
				&& Attrs.integers(product, "dilations").stream().allMatch(rate -> rate == 1);
	}

	private static void rewrite(WorkingGraph graph, ConvolutionLayer layer) {
		boolean scaled = Arrays.stream(layer.scale).anyMatch(factor -> factor != 1);
		Tensor scale = Tensor.of(layer.scale).cast(DType.FLOAT32);
		boolean folds = scaled && layer.weights.bytes() <= MAX_FOLDED_BYTES && graph.weights.mayCopy(layer.weights);
		FrozenValue filter = folds ? graph.weights.scaled(layer.weights, scale.reshape(layer.channelShape().asArray()))
				: layer.weights;
		String name = layer.product.getName();
		Shape shape = graph.shape(WorkingGraph.output(layer.product));
		Map<String, AttrValue> attributes = new TreeMap<>(layer.product.getAttrMap());
		Map<String, AttrValue> floats = Attrs.map("T", DataType.DT_FLOAT);
		String input = foldPadding(graph, layer, attributes);
		String result = graph.add(name + "/folded", layer.product.getOp(), attributes, shape, input,
				graph.add(name + "/weights", filter));
		if (scaled && !folds) {
			result = graph.add(name + "/scaled", "Mul", floats, shape, result, graph.add(name + "/scale", scale));
		}
		if (Arrays.stream(layer.shift).anyMatch(amount -> amount != 0)) {
			result = graph.add(name + "/shifted", "BiasAdd", floats, shape, result,
					graph.add(name + "/shift", Tensor.of(layer.shift).cast(DType.FLOAT32)));
		}
		graph.redirect(Map.of(WorkingGraph.output(layer.last), result));
		if (scaled) {
			graph.count(Rewrite.FOLDED_SCALE);
		}
	}

	/**
	 * Has a convolution pad its input itself, which saves the copy that a {@code Pad}
	 * makes. It changes the attributes, and returns the tensor to read with them.
	 */
	private static String foldPadding(WorkingGraph graph, ConvolutionLayer layer, Map<String, AttrValue> attributes) {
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

	/** Tells whether SAME padding would add exactly this much around an axis. */
	private static boolean isSame(ConvolutionLayer layer, int axis, long length, long before, long after) {
		long stride = layer.product.getAttrOrThrow("strides").getList().getI(axis);
		long total = Math.max(0, (length - 1) / stride * stride + layer.weights.shape().get(axis - 1) - length);
		return before == total / 2 && after == total - before;
	}

}
