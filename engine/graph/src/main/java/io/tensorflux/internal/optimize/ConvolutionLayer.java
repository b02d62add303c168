package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.Optional;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;

/**
 * A convolution with constant weights, together with the ops after it that only scale and
 * shift each of its channels. Batch norm is such an op, in whichever form it was saved.
 */
final class ConvolutionLayer {

	final NodeDef product;

	final FrozenValue weights;

	/** The last op that belongs to the layer. */
	NodeDef last;

	private final WorkingGraph graph;

	/** What the absorbed ops multiply each channel by, and what they then add to it. */
	double[] scale;

	double[] shift;

	/** Takes in as many of the following ops as it can. */
	ConvolutionLayer(WorkingGraph graph, NodeDef product, FrozenValue weights) {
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

	boolean isDepthwise() {
		return this.product.getOp().equals("DepthwiseConv2dNative");
	}

	/** Returns the last axes of the weights, along which the result's channels lie. */
	Shape channelShape() {
		return this.weights.shape().takeLast(isDepthwise() ? 2 : 1);
	}

	private boolean absorb(NodeDef next) {
		boolean comesFirst = next.getInput(0).equals(WorkingGraph.output(this.last));
		return switch (next.getOp()) {
			case "BiasAdd" -> hasChannelsLast(next) && apply(filled(1), perChannel(next.getInput(1), 1));
			case "AddV2", "Add" -> apply(filled(1), perChannel(next.getInput(comesFirst ? 1 : 0), 1));
			case "Mul" -> apply(perChannel(next.getInput(comesFirst ? 1 : 0), 1), filled(0));
			case "Sub" -> apply(filled(1), perChannel(next.getInput(1), -1));
			case "RealDiv" ->
				apply(Arrays.stream(perChannel(next.getInput(1), 1)).map(divisor -> 1 / divisor).toArray(), filled(0));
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
		return apply(factors, amounts);
	}

	/**
	 * Multiplies the result so far and then adds to it, unless a float could not hold the
	 * scale, or the shift would be a large offset.
	 */
	private boolean apply(double[] factors, double[] amounts) {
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
	 * NaNs, which {@link #apply} refuses.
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

	static boolean hasChannelsLast(NodeDef node) {
		return Attrs.text(node, "data_format").equals("NHWC");
	}

}
