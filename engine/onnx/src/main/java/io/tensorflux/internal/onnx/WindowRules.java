package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.tensorflow.proto.DataType;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;

import static io.tensorflux.internal.onnx.OpTranslation.axis;
import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/**
 * Translates convolutions and pools. ONNX wants the channels before the pixels, so each
 * gets a transpose on both sides. ONNX Runtime removes those that meet.
 */
final class WindowRules {

	static final String DILATIONS = "dilations";

	private WindowRules() {
	}

	static void addTo(OpRules rules) {
		rules.addForFloats(OpTrait.CONVOLUTION.names(), WindowRules::convolution);
		rules.addForFloats("MaxPool AvgPool MaxPool3D AvgPool3D", WindowRules::pool);
		rules.add("Conv2DBackpropInput Conv3DBackpropInputV2", WindowRules::transposedConvolution);
	}

	static String channelsFirst(OpTranslation op, int input) {
		int rank = op.rank(input);
		return op.transpose(op.in(input),
				LongStream.concat(LongStream.of(0, rank - 1), LongStream.range(1, rank - 1)).toArray());
	}

	static String channelsLast(OpTranslation op, String result) {
		int rank = op.resultShape().numDimensions();
		return op.transpose(result,
				LongStream.concat(LongStream.range(0, rank).filter(axis -> axis != 1), LongStream.of(1)).toArray());
	}

	/** Reorders TensorFlow's pair of amounts for each axis as ONNX lists them. */
	static long[] beginningsThenEnds(long[] pairs) {
		int axes = pairs.length / 2;
		return IntStream.range(0, pairs.length).mapToLong(i -> pairs[2 * (i % axes) + i / axes]).toArray();
	}

	private static String convolution(OpTranslation op) {
		int rank = op.rank(0);
		long[] filter = filterShape(op, rank);
		long channels = op.shape(0).get(rank - 1);
		boolean isDepthwise = op.node.getOp().equals("DepthwiseConv2dNative");
		long groups = isDepthwise ? channels : channels / filter[rank - 2];
		refuseUnless(channels > 0 && (isDepthwise ? channels == filter[2]
				: channels % filter[rank - 2] == 0 && filter[rank - 1] % groups == 0));
		long[] kernel = Arrays.copyOf(filter, rank - 2);
		long[] rates = alongPixels(op, DILATIONS, rank);
		// TensorFlow's other convolutions do not heed a dilation of their own. One with
		// explicit padding is ours.
		refuseUnless(op.node.getOp().equals("Conv2D") || Attrs.text(op.node, "padding").equals("EXPLICIT")
				|| Arrays.stream(rates).allMatch(rate -> rate == 1));
		String weights = isDepthwise ? op.op("Reshape", op.in(1), new long[] { filter[0], filter[1], 1, -1 })
				: op.in(1);
		return channelsLast(op, op.op("Conv", channelsFirst(op, 0), outputsFirst(op, weights, rank),
				window(op, kernel, rates), Map.of("group", groups, DILATIONS, rates)));
	}

	private static String pool(OpTranslation op) {
		int rank = op.rank(0);
		long[] kernel = alongPixels(op, "ksize", rank);
		Map<String, Object> window = window(op, kernel, LongStream.generate(() -> 1).limit(rank - 2).toArray());
		long[] pads = (long[]) window.getOrDefault("pads", new long[2 * kernel.length]);
		refuseUnless(IntStream.range(0, pads.length).allMatch(side -> pads[side] < kernel[side % kernel.length]));
		String input = channelsFirst(op, 0);
		if (!Attrs.text(op.node, "padding").equals("SAME") && op.shape(0).subShape(1, rank - 1).hasUnknownDimension()) {
			// ONNX Runtime does not check that a pool's input is as long as its window.
			long[] least = IntStream.range(0, kernel.length)
				.mapToLong(axis -> kernel[axis] - pads[axis] - pads[axis + kernel.length])
				.toArray();
			input = op.onlyIf(op.allAtLeast(op.op("Sub", op.lengths(input, 2, rank), least), 0), input, rank);
		}
		return channelsLast(op, op.op(op.node.getOp().startsWith("Max") ? "MaxPool" : "AveragePool", input, window));
	}

	/**
	 * The lengths of the result must be those of the input times the stride, plus a
	 * constant.
	 */
	private static String transposedConvolution(OpTranslation op) {
		int rank = op.rank(2);
		long[] filter = filterShape(op, rank);
		long[] strides = alongPixels(op, "strides", rank);
		List<Polynomial> asked = op.facts.sizes.of(op.tensor(0)).orElse(List.of());
		List<Polynomial> given = op.facts.sizes.lengths(op.tensor(2));
		String padding = Attrs.text(op.node, "padding");
		refuseUnless(op.type(2) == DataType.DT_FLOAT && asked.size() == rank && asked.get(0).equals(given.get(0))
				&& !padding.equals("EXPLICIT") && asked.get(rank - 1).equals(Polynomial.of((double) filter[rank - 2]))
				&& op.shape(2).get(rank - 1) == filter[rank - 1]
				&& Arrays.stream(alongPixels(op, DILATIONS, rank)).allMatch(rate -> rate == 1));
		int axes = rank - 2;
		long[] pads = new long[2 * axes];
		long[] added = new long[axes];
		for (int axis = 0; axis < axes; axis++) {
			long more = asked.get(axis + 1)
				.minus(given.get(axis + 1).times((double) strides[axis]))
				.constant()
				.orElseThrow(OpTranslation.UntranslatableException::new)
				.longValue();
			long longest = padding.equals("SAME") ? 0 : filter[axis] - 1;
			refuseUnless(more <= longest && more > longest - strides[axis]);
			// Without padding, ONNX's result would be this much too long.
			long excess = filter[axis] - strides[axis] - more;
			pads[axis] = Math.max(0, excess) / 2;
			pads[axis + axes] = Math.max(0, excess) - pads[axis];
			added[axis] = Math.max(0, -excess);
		}
		return channelsLast(op,
				op.op("ConvTranspose", channelsFirst(op, 2), outputsFirst(op, op.in(1), rank), Map.of("kernel_shape",
						Arrays.copyOf(filter, axes), "strides", strides, "pads", pads, "output_padding", added)));
	}

	private static long[] filterShape(OpTranslation op, int rank) {
		refuseUnless(op.rank(1) == rank && op.shape(1).size() > 0);
		return op.shape(1).asArray();
	}

	private static String outputsFirst(OpTranslation op, String filter, int rank) {
		return op.transpose(filter,
				LongStream.concat(LongStream.of(rank - 1, rank - 2), LongStream.range(0, rank - 2)).toArray());
	}

	/**
	 * Returns an attribute's values for the axes of pixels. It must be one for the rows
	 * and the channels.
	 */
	private static long[] alongPixels(OpTranslation op, String attribute, int rank) {
		List<Long> all = Attrs.integers(op.node, attribute);
		refuseUnless(Attrs.text(op.node, "data_format").endsWith("C") && all.size() == rank && all.get(0) == 1
				&& all.get(rank - 1) == 1 && all.stream().allMatch(value -> value > 0));
		return all.subList(1, rank - 1).stream().mapToLong(Long::longValue).toArray();
	}

	/** Returns the attributes that say where the windows lie. */
	private static Map<String, Object> window(OpTranslation op, long[] kernel, long[] rates) {
		int rank = op.rank(0);
		long[] strides = alongPixels(op, "strides", rank);
		long[] pairs = new long[2 * kernel.length];
		String padding = Attrs.text(op.node, "padding");
		if (padding.equals("EXPLICIT")) {
			long[] all = Attrs.integers(op.node, "explicit_paddings").stream().mapToLong(Long::longValue).toArray();
			refuseUnless(all.length == 2 * rank && Arrays.stream(all).allMatch(side -> side >= 0));
			pairs = Arrays.copyOfRange(all, 2, all.length - 2);
			refuseUnless(Arrays.stream(pairs).sum() == Arrays.stream(all).sum());
		}
		for (int axis = 0; axis < kernel.length && padding.equals("SAME"); axis++) {
			long length = op.shape(0).get(axis + 1);
			if (length < 0 && strides[axis] > 1 && kernel[axis] > 1) {
				// The padding depends on the length. ONNX Runtime lets it go below zero
				// if a stride skips pixels.
				refuseUnless(IntStream.range(0, kernel.length)
					.allMatch(each -> rates[each] == 1 && kernel[each] + 1 >= strides[each]));
				return Map.of("kernel_shape", kernel, "strides", strides, "auto_pad", "SAME_UPPER");
			}
			long total = Math.max(0, (kernel[axis] - 1) * rates[axis] - (Math.max(1, length) - 1) % strides[axis]);
			pairs[2 * axis] = total / 2;
			pairs[2 * axis + 1] = total - total / 2;
		}
		return Map.of("kernel_shape", kernel, "strides", strides, "pads", beginningsThenEnds(pairs));
	}

}
