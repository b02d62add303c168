package io.tensorflux.internal.optimize;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.Attrs;

/**
 * Writes each {@link Layer} as one convolution and one bias, with its scales moved into
 * the weights. It uses only public ops. TensorFlow fuses those with each other and with
 * the activation where it knows that to be right.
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
					.ifPresent(constant -> rewrite(graph, new Layer(graph, product, constant))));
	}

	/**
	 * Tells whether the channels of its result lie along the last axes of its weights.
	 */
	private static boolean isOrdinary(WorkingGraph graph, NodeDef product, Shape filter) {
		Shape input = graph.shape(product.getInput(0));
		if (!WorkingGraph.isFloat(product) || filter.size() == 0 || input.numDimensions() != filter.numDimensions()) {
			return false;
		}
		return filter.numDimensions() == 4 && Layer.hasChannelsLast(product) && input.get(3) == filter.get(2)
				&& Attrs.integers(product, "dilations").stream().allMatch(rate -> rate == 1);
	}

	private static void rewrite(WorkingGraph graph, Layer layer) {
		boolean folds = layer.isScaled() && Weights.bytes(layer.weights) <= MAX_FOLDED_BYTES
				&& graph.weights.mayCopy(layer.weights);
		Constant filter = folds
				? graph.weights.scaled(layer.weights, layer.scale().reshape(layer.channelShape().asArray()))
				: layer.weights;
		String name = layer.product.getName();
		Shape shape = graph.shape(WorkingGraph.output(layer.product));
		Map<String, AttrValue> attributes = new TreeMap<>(layer.product.getAttrMap());
		Map<String, AttrValue> floats = Attrs.map("T", DataType.DT_FLOAT);
		String input = PaddingRule.fold(graph, layer, attributes);
		String result = graph.add(name + "/folded", layer.product.getOp(), attributes, shape, input,
				graph.add(name + "/weights", filter));
		if (layer.isScaled() && !folds) {
			result = graph.add(name + "/scaled", "Mul", floats, shape, result,
					graph.add(name + "/scale", layer.scale()));
		}
		if (layer.isShifted()) {
			result = graph.add(name + "/shifted", "BiasAdd", floats, shape, result,
					graph.add(name + "/shift", layer.shift()));
		}
		graph.redirect(Map.of(WorkingGraph.output(layer.last), result));
		if (layer.isScaled()) {
			graph.count(Rewrite.FOLDED_SCALE);
		}
	}

}
