package io.tensorflux.internal.rows;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

import io.tensorflux.internal.graph.Attrs;

/** Ops that rearrange, join or repeat elements. */
final class ShapeRules {

	private ShapeRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Reshape", ShapeRules::reshape);
		table.add("ExpandDims", step -> {
			List<Size> dims = step.dims(0);
			dims.add(step.axis(1, dims.size() + 1), Size.ONE);
			return inSameOrder(step, dims);
		});
		table.add("Squeeze", ShapeRules::squeeze);
		table.add("Transpose ConjugateTranspose",
				step -> step.moved(step.constants(1).stream().map(axis -> step.dims(0).get(axis.intValue())).toList()));
		table.add("ConcatV2", ShapeRules::concat);
		table.add("Pack", step -> {
			List<Size> dims = commonDims(step, step.inputs.size(), -1);
			dims.add(Step.index(step.attribute("axis").getI(), dims.size() + 1), Size.of(step.inputs.size()));
			return step.computed(dims, IntStream.range(0, step.inputs.size()).toArray());
		});
		table.add("Fill", step -> step.computed(step.sizes(0)));
		table.add("BroadcastTo", step -> {
			List<Size> dims = step.sizes(1);
			Size.broadcast(step.dims(0), dims);
			return dims.equals(step.peek(0).dims()) ? step.take(0) : step.moved(dims);
		});
		table.add("Tile", ShapeRules::tile);
		table.add("Pad PadV2 MirrorPad", ShapeRules::pad);
	}

	/**
	 * The elements and their order stay, and so do the content and the roles that go by
	 * element.
	 */
	private static Value inSameOrder(Step step, List<Size> dims) {
		Value input = step.take(0);
		return (input.content() != null || input.is(Role.LENGTHS) || input.is(Role.PICKS)
				|| (input.is(Role.PLACES) && dims.size() == 1)) ? input.withDims(dims) : step.moved(dims);
	}

	/**
	 * In memory, a row-wise tensor is some blocks, each of which has one stretch for each
	 * row. A reshape keeps that. So it is row-wise again if the same number of blocks
	 * lies before the new axis of rows.
	 */
	private static Value reshape(Step step) {
		List<Size> before = step.dims(0);
		List<Size> after = step.sizes(1);
		int open = after.indexOf(Size.of(-1));
		if (open >= 0) {
			after.set(open, Size.ONE);
			Size total = Size.product(before);
			Size rest = Size.product(after);
			Size length = total.dividedBy(rest);
			if (length == null && !Objects.equals(total.extent(), rest.extent())) {
				throw NotProvenException.unknown("may cut through rows");
			}
			after.set(open, (length != null) ? length : Size.unknown());
		}
		Size has = Size.product(before).withoutExtent();
		Size needs = Size.product(after).withoutExtent();
		has.requireRoom(needs);
		needs.requireRoom(has);
		if (rowAxis(before) < 0) {
			after.forEach(Size::requireFixed);
			return (step.peek(0).content() != null) ? inSameOrder(step, after) : step.moved(after);
		}
		int axis = rowAxis(after);
		if (axis < 0 || !Objects.equals(after.get(axis).extent(), before.get(rowAxis(before)).extent())) {
			throw NotProvenException.unknown("may cut through rows");
		}
		Size outer = Size.product(before.subList(0, rowAxis(before)))
			.times(step.peek(0).outer())
			.dividedBy(Size.product(after.subList(0, axis)));
		if (outer == null || after.get(axis).withoutExtent().dividedBy(outer) == null) {
			throw NotProvenException.unknown("may cut through rows");
		}
		return step.moved(after, outer);
	}

	private static int rowAxis(List<Size> dims) {
		return IntStream.range(0, dims.size()).filter(axis -> !dims.get(axis).isFixed()).findFirst().orElse(-1);
	}

	private static Value squeeze(Step step) {
		List<Size> dims = step.dims(0);
		List<Long> named = Attrs.integers(step.node, "squeeze_dims");
		if (named.isEmpty()) {
			if (!dims.stream().allMatch(Size::isConstant)) {
				throw NotProvenException.unknown("names no axes, and so would drop the axis of a lone row");
			}
			dims.removeIf(Size.ONE::equals);
		}
		for (int axis : named.stream()
			.map(given -> Step.index(given, dims.size()))
			.distinct()
			.sorted(Comparator.reverseOrder())
			.toList()) {
			dims.remove(axis).requireFixed();
		}
		return inSameOrder(step, dims);
	}

	private static Value concat(Step step) {
		int count = step.inputs.size() - 1;
		int axis = step.axis(count, step.dims(0).size());
		List<Size> dims = commonDims(step, count, axis);
		dims.set(axis,
				IntStream.range(0, count)
					.mapToObj(input -> step.dims(input).get(axis).requireFixed())
					.reduce(Size.ZERO, Size::plus));
		return step.computed(dims, IntStream.range(0, count).toArray());
	}

	/** Returns the shape that the first inputs share, apart from one axis. */
	private static List<Size> commonDims(Step step, int count, int exceptAxis) {
		List<Size> dims = step.dims(0);
		for (int input = 1; input < count; input++) {
			List<Size> other = step.dims(input);
			for (int axis = 0; axis < dims.size(); axis++) {
				dims.set(axis, (axis == exceptAxis) ? dims.get(axis) : dims.get(axis).requireSame(other.get(axis)));
			}
		}
		return dims;
	}

	private static Value tile(Step step) {
		List<Size> dims = step.dims(0);
		List<Size> multiples = step.sizes(1);
		Size outer = step.peek(0).outer();
		for (int axis = 0; axis < dims.size(); axis++) {
			Size multiple = multiples.get(axis);
			outer = dims.get(axis).isFixed() ? outer : outer.times(multiple);
			dims.set(axis, dims.get(axis).times(multiple));
		}
		return step.moved(dims, outer);
	}

	private static Value pad(Step step) {
		List<Size> dims = step.dims(0);
		List<Size> amounts = step.sizes(1);
		for (int axis = 0; axis < dims.size(); axis++) {
			Size before = amounts.get(2 * axis);
			Size after = amounts.get(2 * axis + 1);
			if (!before.equals(Size.ZERO) || !after.equals(Size.ZERO)) {
				dims.set(axis, dims.get(axis).plus(before).plus(after).requireFixed());
			}
		}
		return step.computed(dims, 0);
	}

}
