package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;

/**
 * Finds each convolution with constant weights, with the ops after it that only scale and
 * shift its channels, as a batch norm does in whichever form it was saved. It writes such
 * a layer as one convolution and one bias, with the scales moved into the weights. It
 * uses only public ops, which TensorFlow fuses where it knows that to be right.
 * <p>
 * Matrix products are left alone. Scaling their results costs little, and their inputs
 * are often raw features whose exact differences scaled weights would round away.
 */
public final class LayerPass {

	/**
	 * Larger weights belong to layers with few pixels, whose results cost little to scale
	 * in each call. They get no scaled copy.
	 */
	private static final long MAX_FOLDED_BYTES = 2 << 20;

	private final NodeDef product;

	private final FrozenValue weights;

	private final WorkingGraph graph;

	/** The last op that belongs to the layer. */
	private NodeDef last;

	/** What the absorbed ops multiply each channel by, and what they then add to it. */
	private double[] scale;

	private double[] shift;

	/** Takes in as many of the following ops as it can. */
	private LayerPass(WorkingGraph graph, NodeDef product, FrozenValue weights) {
		this.graph = graph;
		this.product = product;
		this.weights = weights;
		this.last = product;
		this.shift = new double[(int) channelShape().size()];
		this.scale = filled(1);
		Optional<NodeDef> next = graph.soleReader(product);
		while (next.isPresent() && WorkingGraph.isFloat(next.get()) && absorb(next.get())) {
			this.last = next.get();
			next = graph.soleReader(this.last);
		}
	}

	public static void apply(WorkingGraph graph) {
		graph.rewriteEach(Set.of("Conv2D", "DepthwiseConv2dNative"),
				product -> graph.constant(product.getInput(1))
					.filter(constant -> isOrdinary(graph, product, constant.shape()))
					.ifPresent(constant -> new LayerPass(graph, product, constant).rewrite()));
	}

	/** Tells whether the result's channels lie along the last axes of the weights. */
	private static boolean isOrdinary(WorkingGraph graph, NodeDef product, Shape filter) {
		Shape input = graph.shape(product.getInput(0));
		return WorkingGraph.isFloat(product) && filter.size() != 0 && input.numDimensions() == 4
				&& filter.numDimensions() == 4 && hasChannelsLast(product) && input.get(3) == filter.get(2)
				&& Attrs.integers(product, "dilations").stream().allMatch(rate -> rate == 1);
	}

	private void rewrite() {
		boolean scaled = Arrays.stream(this.scale).anyMatch(factor -> factor != 1);
		Tensor scale = Tensor.of(this.scale).cast(DType.FLOAT32);
		boolean folds = scaled && this.weights.bytes() <= MAX_FOLDED_BYTES && this.graph.weights.mayCopy(this.weights);
		FrozenValue filter = folds ? this.graph.weights.scaled(this.weights, scale.reshape(channelShape().asArray()))
				: this.weights;
		String name = this.product.getName();
		Shape shape = this.graph.shape(WorkingGraph.output(this.product));
		Map<String, AttrValue> attributes = new TreeMap<>(this.product.getAttrMap());
		Map<String, AttrValue> floats = Attrs.map("T", DataType.DT_FLOAT);
		String input = foldPadding(attributes);
		String result = this.graph.add(name + "/folded", this.product.getOp(), attributes, shape, input,
				this.graph.add(name + "/weights", filter));
		if (scaled && !folds) {
			result = this.graph.add(name + "/scaled", "Mul", floats, shape, result,
					this.graph.add(name + "/scale", scale));
		}
		if (Arrays.stream(this.shift).anyMatch(amount -> amount != 0)) {
			result = this.graph.add(name + "/shifted", "BiasAdd", floats, shape, result,
					this.graph.add(name + "/shift", Tensor.of(this.shift).cast(DType.FLOAT32)));
		}
		this.graph.redirect(Map.of(WorkingGraph.output(this.last), result));
		if (scaled) {
			this.graph.count(Rewrite.FOLDED_SCALE);
		}
	}

	/**
	 * Has a convolution pad its input itself, which saves the copy that a {@code Pad}
	 * makes. It changes the attributes, and returns the tensor to read with them.
	 */
	private String foldPadding(Map<String, AttrValue> attributes) {
		String input = this.product.getInput(0);
		NodeDef pad = this.graph.node(input);
		boolean padsWithZeros = pad.getOp().equals("Pad") || (pad.getOp().equals("PadV2")
				&& this.graph.literal(pad.getInput(2)).filter(Tensor.scalar(0f)::equals).isPresent());
		if (!padsWithZeros || !this.graph.isReplaceable(pad) || !Attrs.text(this.product, "padding").equals("VALID")) {
			return input;
		}
		Shape picture = this.graph.shape(pad.getInput(0));
		long[] sides = this.graph.literal(pad.getInput(1))
			.map(value -> value.cast(DType.INT64).toLongArray())
			.orElse(new long[0]);
		if (sides.length != 8 || sides[0] + sides[1] + sides[6] + sides[7] != 0 || picture.numDimensions() != 4
				|| picture.get(1) <= 0 || picture.get(2) <= 0) {
			return input;
		}
		if (IntStream.of(1, 2)
			.allMatch(axis -> isSame(axis, picture.get(axis), sides[2 * axis], sides[2 * axis + 1]))) {
			attributes.put("padding", Attrs.of("SAME"));
		}
		else if (!isDepthwise()
				&& IntStream.range(2, 6).allMatch(side -> sides[side] < this.weights.shape().get(side / 2 - 1))) {
			attributes
				.putAll(Attrs.map("padding", "EXPLICIT", "explicit_paddings", Arrays.stream(sides).boxed().toList()));
		}
		else {
			return input;
		}
		this.graph.count(Rewrite.FOLDED_PADDING);
		return pad.getInput(0);
	}

	/** Tells whether SAME padding would add exactly this much around an axis. */
	private boolean isSame(int axis, long length, long before, long after) {
		long stride = this.product.getAttrOrThrow("strides").getList().getI(axis);
		long total = Math.max(0, (length - 1) / stride * stride + this.weights.shape().get(axis - 1) - length);
		return before == total / 2 && after == total - before;
	}

	private boolean isDepthwise() {
		return this.product.getOp().equals("DepthwiseConv2dNative");
	}

	/** Returns the last axes of the weights, along which the result's channels lie. */
	private Shape channelShape() {
		return this.weights.shape().takeLast(isDepthwise() ? 2 : 1);
	}

	private boolean absorb(NodeDef next) {
		boolean comesFirst = next.getInput(0).equals(WorkingGraph.output(this.last));
		return switch (next.getOp()) {
			case "BiasAdd" -> hasChannelsLast(next) && scaleAndShift(filled(1), perChannel(next.getInput(1), 1));
			case "AddV2", "Add" -> scaleAndShift(filled(1), perChannel(next.getInput(comesFirst ? 1 : 0), 1));
			case "Mul" -> scaleAndShift(perChannel(next.getInput(comesFirst ? 1 : 0), 1), filled(0));
			case "Sub" -> scaleAndShift(filled(1), perChannel(next.getInput(1), -1));
			case "RealDiv" -> scaleAndShift(
					Arrays.stream(perChannel(next.getInput(1), 1)).map(divisor -> 1 / divisor).toArray(), filled(0));
			default -> OpTrait.BATCH_NORM.matches(next) && absorbBatchNorm(next);
		};
	}

	private boolean absorbBatchNorm(NodeDef norm) {
		if (Attrs.get(norm, "is_training").getB() || !hasChannelsLast(norm)
				|| !this.graph.onlyFirstOutputIsRead(norm)) {
			return false;
		}
		double[] factors = perChannel(norm.getInput(1), 1);
		double[] amounts = perChannel(norm.getInput(2), 1);
		double[] mean = perChannel(norm.getInput(3), 1);
		double[] variance = perChannel(norm.getInput(4), 1);
		float epsilon = Attrs.get(norm, "epsilon").getF();
		for (int i = 0; i < factors.length; i++) {
			factors[i] /= Math.sqrt(variance[i] + epsilon);
			amounts[i] -= mean[i] * factors[i];
		}
		return scaleAndShift(factors, amounts);
	}

	/**
	 * Multiplies the result so far and then adds to it, unless a float could not hold the
	 * scale, or the shift would be a large offset.
	 */
	private boolean scaleAndShift(double[] factors, double[] amounts) {
		double[] newScale = IntStream.range(0, factors.length).mapToDouble(i -> this.scale[i] * factors[i]).toArray();
		double[] newShift = IntStream.range(0, factors.length)
			.mapToDouble(i -> this.shift[i] * factors[i] + amounts[i])
			.toArray();
		if (!Arrays.stream(newScale).allMatch(value -> Float.isFinite((float) value))
				|| !Arrays.stream(newShift).allMatch(value -> Math.abs(value) <= MagnitudeBounds.MAX_OFFSET)) {
			return false;
		}
		this.scale = newScale;
		this.shift = newShift;
		return true;
	}

	/**
	 * Returns a constant's value for each channel, times the sign. Any other tensor gives
	 * NaNs, which {@link #scaleAndShift} refuses.
	 */
	private double[] perChannel(String tensor, int sign) {
		Tensor value = this.graph.literal(tensor).orElse(null);
		if (value == null || value.rank() > 4) {
			return filled(Double.NaN);
		}
		double[] values = value.toDoubleArray();
		if (values.length == 1) {
			return filled(sign * values[0]);
		}
		return (values.length == this.shift.length && value.dim(value.rank() - 1) == values.length)
				? Arrays.stream(values).map(number -> sign * number).toArray() : filled(Double.NaN);
	}

	private double[] filled(double value) {
		return DoubleStream.generate(() -> value).limit(this.shift.length).toArray();
	}

	private static boolean hasChannelsLast(NodeDef node) {
		return Attrs.text(node, "data_format").equals("NHWC");
	}

}
