package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;

/** Ops that keep the entries of their first axis apart, but may mix other axes. */
final class ImageRules {

	private ImageRules() {
	}

	static void addTo(RuleTable table) {
		table.add(OpTrait.CONVOLUTION.names(), ImageRules::convolution);
		table.add("MaxPool AvgPool MaxPool3D AvgPool3D", op -> op
			.computed(slide(op, Attrs.integers(op.node, "ksize").stream().map(SizeFormula::of).toList()), 0));
		table.add("Conv2DBackpropInput Conv3DBackpropInputV2", op -> {
			List<SizeFormula> dims = op.sizes(0);
			dims.get(0).requireSame(images(op, 2).get(0));
			return op.computed(dims, 2);
		});
		table.add("ResizeBilinear ResizeBicubic ResizeNearestNeighbor ResizeArea ScaleAndTranslate", op -> {
			List<SizeFormula> dims = images(op, 0);
			List<SizeFormula> size = op.sizes(1);
			return op.computed(List.of(dims.get(0), size.get(0), size.get(1), dims.get(3)), 0);
		});
		table.add("AdjustContrastv2 AdjustHue AdjustSaturation RGBToHSV HSVToRGB",
				op -> (op.peek(0).rank() == 4) ? op.computed(images(op, 0), 0) : null);
		table.add("DepthToSpace SpaceToDepth ExtractImagePatches Dilation2D MaxPoolV2",
				op -> op.computed(withUnknownImages(op, images(op, 0).get(0)), 0));
		table.add(OpTrait.BATCH_NORM.names(),
				op -> op.flag("is_training") ? layerNorm(op) : op.computed(images(op, 0), 0));
		table.addMany("CombinedNonMaxSuppression", op -> {
			SizeFormula count = images(op, 0).get(0).requireSame(images(op, 1).get(0));
			SizeFormula boxes = SizeFormula.unknown();
			TensorFacts perBox = op.computed(List.of(count, boxes), 0, 1);
			return List.of(op.computed(List.of(count, boxes, SizeFormula.of(4)), 0, 1), perBox, perBox,
					op.computed(List.of(count), 0, 1));
		});
		table.add("SpaceToBatchND", op -> {
			SizeFormula blocks = SizeFormula.product(op.constants(1).stream().map(SizeFormula::of).toList());
			return op.moved(withUnknownImages(op, images(op, 0).get(0).times(blocks)),
					op.peek(0).outer().times(blocks));
		});
		table.add("BatchToSpaceND", op -> {
			SizeFormula blocks = SizeFormula.product(op.constants(1).stream().map(SizeFormula::of).toList());
			SizeFormula count = images(op, 0).get(0).dividedBy(blocks);
			SizeFormula outer = op.peek(0).outer().dividedBy(blocks);
			return (count == null || outer == null) ? null : op.moved(withUnknownImages(op, count), outer);
		});
	}

	static boolean hasChannelsFirst(OpFacts op) {
		return Attrs.text(op.node, "data_format").startsWith("NC");
	}

	private static List<SizeFormula> images(OpFacts op, int input) {
		List<SizeFormula> dims = op.dims(input);
		dims.stream().skip(1).forEach(SizeFormula::requireFixed);
		return dims;
	}

	private static List<SizeFormula> withUnknownImages(OpFacts op, SizeFormula count) {
		return Stream.concat(Stream.of(count), Stream.generate(SizeFormula::unknown).limit(op.peek(0).rank() - 1L))
			.toList();
	}

	/**
	 * In training mode, a batch norm averages over all axes but the channels. Keras 2
	 * writes layer normalisation that way, with the rows as channels, and with ones and
	 * zeros as each channel's scale and offset.
	 */
	private static TensorFacts layerNorm(OpFacts op) {
		List<SizeFormula> dims = op.dims(0);
		int channels = hasChannelsFirst(op) ? 1 : dims.size() - 1;
		IntStream.range(0, dims.size()).filter(axis -> axis != channels).forEach(axis -> dims.get(axis).requireFixed());
		IntStream.of(1, 2).forEach(input -> dims.get(channels).requireSame(op.dims(input).get(0)));
		return op.computed(dims, 0, 1, 2);
	}

	private static TensorFacts convolution(OpFacts op) {
		int rank = op.dims(0).size();
		List<SizeFormula> filter = Objects.requireNonNullElseGet(op.peek(1).dims(),
				() -> Stream.generate(SizeFormula::unknown).limit(rank).toList());
		List<SizeFormula> window = new ArrayList<>(filter.subList(0, rank - 2));
		int channels = hasChannelsFirst(op) ? 1 : rank - 1;
		window.add(0, SizeFormula.ONE);
		window.add(channels, SizeFormula.ONE);
		List<SizeFormula> dims = slide(op, window);
		dims.set(channels,
				filter.get(rank - 1).times(op.type().startsWith("Depthwise") ? dims.get(channels) : SizeFormula.ONE));
		return op.computed(dims, 0);
	}

	/** Returns the shape of the result of sliding that window over the images. */
	private static List<SizeFormula> slide(OpFacts op, List<SizeFormula> window) {
		List<SizeFormula> dims = images(op, 0);
		List<Long> strides = Attrs.integers(op.node, "strides");
		List<Long> dilations = Attrs.integers(op.node, "dilations");
		String padding = Attrs.text(op.node, "padding");
		for (int axis = 0; axis < dims.size(); axis++) {
			long stride = strides.get(axis);
			boolean keepsLength = stride == 1 && (window.get(axis).equals(SizeFormula.ONE) || padding.equals("SAME"));
			if (axis == 0 && (stride != 1 || !window.get(0).equals(SizeFormula.ONE))) {
				throw NotProvenException.acrossRows();
			}
			if (axis > 0 && (!keepsLength || padding.equals("EXPLICIT"))) {
				long reach = padding.equals("SAME") ? 0
						: (window.get(axis).factor() - 1) * (dilations.isEmpty() ? 1 : dilations.get(axis));
				boolean known = dims.get(axis).isConstant() && window.get(axis).isConstant()
						&& !padding.equals("EXPLICIT") && stride > 0;
				if (known) {
					dims.get(axis).requireRoom(SizeFormula.of(reach + 1));
				}
				dims.set(axis, known ? SizeFormula.declared((dims.get(axis).factor() - reach + stride - 1) / stride)
						: SizeFormula.unknown());
			}
		}
		return dims;
	}

}
