package io.tensorflux.internal.optimize;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;

/**
 * Replaces each {@link Layer}, with its padding and its activation, by one kernel, so
 * that its result is written to memory once.
 */
final class LayerPass {

	/**
	 * Larger weights belong to layers with few pixels, whose results cost little to scale
	 * in each call.
	 */
	private static final long ALWAYS_FOLDED_BYTES = 256 << 10;

	/** How many values these ops give depends on the values that they get. */
	private static final Pattern SELECTS = Pattern.compile(
			"Where|Unique.*|.*NonMaxSuppression.*|DynamicPartition|ListDiff|.*Ragged.*|.*Sparse.*|StringSplit.*|.*If|.*Case");

	private final WorkingGraph graph;

	private final Weights weights;

	private final Kernels kernels;

	private final Map<String, Activation.Use> activations;

	/** The ops whose results may be empty although no argument is. */
	private final Set<String> mayBeEmpty;

	private LayerPass(WorkingGraph graph, Weights weights, Kernels kernels) {
		this.graph = graph;
		this.weights = weights;
		this.kernels = kernels;
		this.activations = Activation.findAll(graph);
		this.mayBeEmpty = graph.after(op -> SELECTS.matcher(op).matches());
	}

	static void apply(WorkingGraph graph, Weights weights, Kernels kernels) {
		LayerPass pass = new LayerPass(graph, weights, kernels);
		graph.forEach(Set.of("Conv2D", "DepthwiseConv2dNative", "MatMul"),
				product -> graph.constant(product.getInput(1))
					.filter(constant -> pass.isOrdinary(product, constant.shape()))
					.ifPresent(constant -> pass.rewrite(new Layer(graph, product, constant))));
	}

	/**
	 * Tells whether all the kernels mean the same by it. They differ on groups, dilation
	 * and inputs of a wrong shape.
	 */
	private boolean isOrdinary(NodeDef product, Shape filter) {
		Shape input = this.graph.shape(product.getInput(0));
		if (!WorkingGraph.isFloat(product) || filter.size() == 0 || input.numDimensions() != filter.numDimensions()) {
			return false;
		}
		if (product.getOp().equals("MatMul")) {
			return filter.numDimensions() == 2 && !WorkingGraph.attribute(product, "transpose_a").getB()
					&& !WorkingGraph.attribute(product, "transpose_b").getB();
		}
		// For an input without rows, oneDNN's convolution gives a result of the wrong
		// shape.
		boolean mayLackRows = this.kernels != Kernels.PORTABLE && this.mayBeEmpty.contains(product.getName());
		return !mayLackRows && filter.numDimensions() == 4 && Layer.hasChannelsLast(product)
				&& input.get(3) == filter.get(2)
				&& WorkingGraph.attribute(product, "dilations")
					.getList()
					.getIList()
					.stream()
					.allMatch(rate -> rate == 1)
				&& (product.getOp().equals("Conv2D") || !WorkingGraph.text(product, "padding").equals("EXPLICIT"));
	}

	private void rewrite(Layer layer) {
		LayerKernel kernel = LayerKernel.of(layer, this.kernels);
		DataType type = this.kernels.type;
		boolean folds = type != DataType.DT_FLOAT
				|| (layer.isScaled() && (Weights.bytes(layer.weights) <= ALWAYS_FOLDED_BYTES || !kernel.scales)
						&& this.weights.mayCopy(layer.weights));
		boolean scalesResult = layer.isScaled() && !folds;
		if (scalesResult && !kernel.scales) {
			return;
		}
		Constant filter = folds
				? this.weights.scaled(layer.weights, layer.scale().reshape(layer.channelShape().asArray()), type)
				: layer.weights;
		Optional<Activation.Use> activation = Optional.ofNullable(this.activations.get(WorkingGraph.output(layer.last)))
			.filter(use -> kernel.applies(use.activation())
					&& use.match().ops().containsAll(this.graph.readers(layer.last.getName())))
			// No kernel has this activation after a scale.
			.filter(use -> !scalesResult || use.activation() != Activation.HARD_SWISH);
		String name = layer.product.getName();
		Map<String, AttrValue> attributes = new TreeMap<>(layer.product.getAttrMap());
		String input = PaddingRule.fold(this.graph, layer, attributes);
		List<String> inputs = new ArrayList<>(List.of(CastPass.cast(this.graph, input, DataType.DT_FLOAT, type),
				this.graph.add(name + "/weights", filter)));
		if (kernel.addsBias()) {
			List<Tensor> arguments = scalesResult ? asBatchNorm(layer)
					: List.of(layer.shift().cast(DType.find(type).orElseThrow()));
			arguments.forEach(value -> inputs.add(this.graph.add(name + "/argument", value)));
			List<String> steps = Stream
				.concat(Stream.of(scalesResult ? "FusedBatchNorm" : "BiasAdd"),
						activation.stream().map(use -> use.activation().fusedName))
				.toList();
			attributes
				.putAll(Attrs.map("num_args", arguments.size(), "TArgs", Collections.nCopies(arguments.size(), type),
						"num_host_args", 0, "fused_ops", steps, "epsilon", 0f));
		}
		// oneDNN wants weights in an order of its own. It keeps that copy only if it is
		// told that they never change.
		boolean keepsCopy = kernel.reordersWeights() && (type != DataType.DT_FLOAT || this.weights.mayCopy(filter));
		attributes.putAll(Attrs.map("T", type, "is_filter_const", keepsCopy));
		Shape shape = this.graph.shape(WorkingGraph.output(layer.product));
		String result = Kernels.add(this.graph, name + "/fused", kernel.op, attributes, shape,
				inputs.toArray(String[]::new));
		if (!kernel.addsBias() && layer.isShifted()) {
			result = this.graph.add(name + "/bias", "BiasAdd", Attrs.map("T", type), shape, result,
					this.graph.add(name + "/argument", layer.shift()));
		}
		result = CastPass.cast(this.graph, result, type, DataType.DT_FLOAT);
		NodeDef reshape = layer.reshape;
		if (reshape != null) {
			result = this.graph.add(name + "/reshape", "Reshape", reshape.getAttrMap(),
					this.graph.shape(WorkingGraph.output(reshape)), result, reshape.getInput(1));
		}
		this.graph.replace(activation.map(Activation.Use::last).orElse(layer.last), result);
		Map.of(Rewrite.FOLDED_SCALE, layer.isScaled(), Rewrite.FUSED_BIAS, layer.isShifted() && kernel.addsBias(),
				Rewrite.FUSED_ACTIVATION, activation.isPresent(), Rewrite.KEPT_WEIGHT, keepsCopy)
			.forEach((rewrite, made) -> {
				if (made) {
					this.graph.count(rewrite);
				}
			});
	}

	/** Returns the scale and the shift, with a mean of zero and a variance of one. */
	private static List<Tensor> asBatchNorm(Layer layer) {
		float[] ones = new float[layer.scale().size()];
		Arrays.fill(ones, 1);
		return List.of(layer.scale(), layer.shift(), Tensor.zeros(DType.FLOAT32, ones.length), Tensor.of(ones));
	}

}
