package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;

/**
 * Ops that treat each entry of their first axis by itself, and may combine along all
 * others.
 */
final class ImageRules {

	private ImageRules() {
	}

	static void addTo(RuleTable table) {
		table.add(OpTrait.CONVOLUTION.names(), ImageRules::convolution);
		table.add("MaxPool AvgPool MaxPool3D AvgPool3D", step -> step
			.computed(slide(step, Attrs.integers(step.node, "ksize").stream().map(Size::of).toList()), 0));
		table.add("Conv2DBackpropInput Conv3DBackpropInputV2", step -> {
			List<Size> dims = step.sizes(0);
			dims.get(0).requireSame(images(step, 2).get(0));
			return step.computed(dims, 2);
		});
		table.add("ResizeBilinear ResizeBicubic ResizeNearestNeighbor ResizeArea ScaleAndTranslate", step -> {
			List<Size> dims = images(step, 0);
			List<Size> size = step.sizes(1);
			return step.computed(List.of(dims.get(0), size.get(0), size.get(1), dims.get(3)), 0);
		});
		table.add("AdjustContrastv2 AdjustHue AdjustSaturation RGBToHSV HSVToRGB",
				step -> (step.peek(0).rank() == 4) ? step.computed(images(step, 0), 0) : null);
		table.add("DepthToSpace SpaceToDepth ExtractImagePatches Dilation2D MaxPoolV2",
				step -> step.computed(withUnknownImages(step, images(step, 0).get(0)), 0));
		table.add(OpTrait.BATCH_NORM.names(), step -> {
			List<Size> dims = step.dims(0);
			if (step.flag("is_training")) {
				return layerNorm(step, dims);
			}
			return step.computed(images(step, 0), 0);
		});
		table.addMany("CombinedNonMaxSuppression", step -> {
			Size count = images(step, 0).get(0).requireSame(images(step, 1).get(0));
			Size boxes = Size.unknown();
			return Stream
				.of(List.of(count, boxes, Size.of(4)), List.of(count, boxes), List.of(count, boxes), List.of(count))
				.map(dims -> step.computed(dims, 0, 1))
				.toList();
		});
		table.add("SpaceToBatchND", step -> {
			Size blocks = Size.product(step.constants(1).stream().map(Size::of).toList());
			return step.moved(withUnknownImages(step, images(step, 0).get(0).times(blocks)),
					step.peek(0).outer().times(blocks));
		});
		table.add("BatchToSpaceND", step -> {
			Size blocks = Size.product(step.constants(1).stream().map(Size::of).toList());
			Size count = images(step, 0).get(0).dividedBy(blocks);
			Size outer = step.peek(0).outer().dividedBy(blocks);
			return (count == null || outer == null) ? null : step.moved(withUnknownImages(step, count), outer);
		});
	}

	static boolean hasChannelsFirst(Step step) {
		return Attrs.text(step.node, "data_format").startsWith("NC");
	}

	private static List<Size> images(Step step, int input) {
		List<Size> dims = step.dims(input);
		dims.stream().skip(1).forEach(Size::requireFixed);
		return dims;
	}

	private static List<Size> withUnknownImages(Step step, Size count) {
		return Stream.concat(Stream.of(count), Stream.generate(Size::unknown).limit(step.peek(0).rank() - 1L)).toList();
	}

	/**
	 * In training mode it averages over all axes but the channels. Keras 2 writes layer
	 * normalisation so, with the rows as channels, and with ones and zeros for each
	 * channel's scale and offset.
	 */
	private static Value layerNorm(Step step, List<Size> dims) {
		int channels = hasChannelsFirst(step) ? 1 : dims.size() - 1;
		IntStream.range(0, dims.size())
			.filter(axis -> axis != channels)
			.mapToObj(dims::get)
			.forEach(Size::requireFixed);
		IntStream.of(1, 2).forEach(input -> dims.get(channels).requireSame(step.dims(input).get(0)));
		return step.computed(dims, 0, 1, 2);
	}

	private static Value convolution(Step step) {
		int rank = step.dims(0).size();
		List<Size> filter = Objects.requireNonNullElseGet(step.peek(1).dims(),
				() -> Stream.generate(Size::unknown).limit(rank).toList());
		List<Size> window = new ArrayList<>(filter.subList(0, rank - 2));
		int channels = hasChannelsFirst(step) ? 1 : rank - 1;
		window.add(0, Size.ONE);
		window.add(channels, Size.ONE);
		List<Size> dims = slide(step, window);
		dims.set(channels,
				filter.get(rank - 1).times(step.type().startsWith("Depthwise") ? dims.get(channels) : Size.ONE));
		return step.computed(dims, 0);
	}

	/**
	 * Returns the shape that is left when a window of that shape slides over the images.
	 */
	private static List<Size> slide(Step step, List<Size> window) {
		List<Size> dims = images(step, 0);
		List<Long> strides = Attrs.integers(step.node, "strides");
		List<Long> dilations = Attrs.integers(step.node, "dilations");
		String padding = Attrs.text(step.node, "padding");
		for (int axis = 0; axis < dims.size(); axis++) {
			long stride = strides.get(axis);
			boolean keepsLength = stride == 1 && (window.get(axis).equals(Size.ONE) || padding.equals("SAME"));
			if (axis == 0 && (stride != 1 || !window.get(0).equals(Size.ONE))) {
				throw NotProvenException.acrossRows();
			}
			if (axis > 0 && (!keepsLength || padding.equals("EXPLICIT"))) {
				long reach = padding.equals("SAME") ? 0
						: (window.get(axis).factor() - 1) * (dilations.isEmpty() ? 1 : dilations.get(axis));
				boolean known = dims.get(axis).isConstant() && window.get(axis).isConstant()
						&& !padding.equals("EXPLICIT") && stride > 0;
				if (known) {
					dims.get(axis).requireRoom(Size.of(reach + 1));
				}
				dims.set(axis, known ? Size.declared((dims.get(axis).factor() - reach + stride - 1) / stride)
						: Size.unknown());
			}
		}
		return dims;
	}

}
