package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.internal.graph.Attrs;

/** Ops that rearrange, join or repeat elements. */
final class ShapeRules {

	private ShapeRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Reshape", ShapeRules::reshape);
		table.add("ExpandDims", op -> {
			List<SizeFormula> dims = op.dims(0);
			dims.add(op.axis(1, dims.size() + 1), SizeFormula.ONE);
			return inSameOrder(op, dims);
		});
		table.add("Squeeze", ShapeRules::squeeze);
		table.add("Transpose ConjugateTranspose",
				op -> op.moved(op.constants(1).stream().map(axis -> op.dims(0).get(axis.intValue())).toList()));
		table.add("ConcatV2", ShapeRules::concat);
		table.add("Pack", op -> {
			List<SizeFormula> dims = commonDims(op, op.inputs.size(), -1);
			dims.add(op.axis(dims.size() + 1), SizeFormula.of(op.inputs.size()));
			return op.computed(dims, IntStream.range(0, op.inputs.size()).toArray());
		});
		table.add("Fill", op -> op.computed(op.sizes(0)));
		table.add("BroadcastTo", op -> {
			List<SizeFormula> dims = op.sizes(1);
			SizeFormula.broadcast(op.dims(0), dims);
			return dims.equals(op.peek(0).dims()) ? op.take(0) : op.moved(dims);
		});
		table.add("Tile", ShapeRules::tile);
		table.add("Pad PadV2 MirrorPad", ShapeRules::pad);
	}

	/** Keeps the known elements and their roles, since their order does not change. */
	private static TensorFacts inSameOrder(OpFacts op, List<SizeFormula> dims) {
		TensorFacts input = op.take(0);
		return (input.content() != null || input.is(Role.LENGTHS) || input.is(Role.PICKS)
				|| (input.is(Role.PLACES) && dims.size() == 1)) ? input.withDims(dims) : op.moved(dims);
	}

	/**
	 * In memory, a row-wise tensor is some blocks, each of which has one stretch for each
	 * row. A reshape keeps that. So it is row-wise again if the same number of blocks
	 * lies before the new axis of rows.
	 */
	private static TensorFacts reshape(OpFacts op) {
		List<SizeFormula> before = op.dims(0);
		List<SizeFormula> after = op.sizes(1);
		int open = after.indexOf(SizeFormula.of(-1));
		if (open >= 0) {
			after.set(open, SizeFormula.ONE);
			SizeFormula total = SizeFormula.product(before);
			SizeFormula rest = SizeFormula.product(after);
			SizeFormula length = total.dividedBy(rest);
			if (length == null && !Objects.equals(total.extent(), rest.extent())) {
				throw NotProvenException.unknown("may cut through rows");
			}
			after.set(open, (length != null) ? length : SizeFormula.unknown());
		}
		SizeFormula has = SizeFormula.product(before).withoutExtent();
		SizeFormula needs = SizeFormula.product(after).withoutExtent();
		has.requireRoom(needs);
		needs.requireRoom(has);
		if (rowAxis(before) < 0) {
			after.forEach(SizeFormula::requireFixed);
			return (op.peek(0).content() != null) ? inSameOrder(op, after) : op.moved(after);
		}
		int axis = rowAxis(after);
		if (axis < 0 || !Objects.equals(after.get(axis).extent(), before.get(rowAxis(before)).extent())) {
			throw NotProvenException.unknown("may cut through rows");
		}
		SizeFormula outer = SizeFormula.product(before.subList(0, rowAxis(before)))
			.times(op.peek(0).outer())
			.dividedBy(SizeFormula.product(after.subList(0, axis)));
		if (outer == null || after.get(axis).withoutExtent().dividedBy(outer) == null) {
			throw NotProvenException.unknown("may cut through rows");
		}
		return op.moved(after, outer);
	}

	private static int rowAxis(List<SizeFormula> dims) {
		return IntStream.range(0, dims.size()).filter(axis -> !dims.get(axis).isFixed()).findFirst().orElse(-1);
	}

	private static TensorFacts squeeze(OpFacts op) {
		List<SizeFormula> dims = op.dims(0);
		List<Long> named = Attrs.integers(op.node, "squeeze_dims");
		if (named.isEmpty()) {
			if (!dims.stream().allMatch(SizeFormula::isConstant)) {
				throw NotProvenException.unknown("names no axes, and so would drop the axis of a lone row");
			}
			dims.removeIf(SizeFormula.ONE::equals);
		}
		for (int axis : OpFacts.lastFirst(named, dims.size())) {
			dims.remove(axis).requireFixed();
		}
		return inSameOrder(op, dims);
	}

	private static TensorFacts concat(OpFacts op) {
		int count = op.inputs.size() - 1;
		int axis = op.axis(count, op.dims(0).size());
		List<SizeFormula> dims = commonDims(op, count, axis);
		Stream<SizeFormula> lengths = IntStream.range(0, count).mapToObj(i -> op.dims(i).get(axis).requireFixed());
		dims.set(axis, lengths.reduce(SizeFormula.ZERO, SizeFormula::plus));
		return op.computed(dims, IntStream.range(0, count).toArray());
	}

	/** Returns the shape that the first inputs share, apart from one axis. */
	private static List<SizeFormula> commonDims(OpFacts op, int count, int exceptAxis) {
		List<SizeFormula> dims = op.dims(0);
		for (int input = 1; input < count; input++) {
			List<SizeFormula> other = op.dims(input);
			for (int axis = 0; axis < dims.size(); axis++) {
				dims.set(axis, (axis == exceptAxis) ? dims.get(axis) : dims.get(axis).requireSame(other.get(axis)));
			}
		}
		return dims;
	}

	private static TensorFacts tile(OpFacts op) {
		List<SizeFormula> dims = op.dims(0);
		List<SizeFormula> multiples = op.sizes(1);
		SizeFormula outer = op.peek(0).outer();
		for (int axis = 0; axis < dims.size(); axis++) {
			SizeFormula multiple = multiples.get(axis);
			outer = dims.get(axis).isFixed() ? outer : outer.times(multiple);
			dims.set(axis, dims.get(axis).times(multiple));
		}
		return op.moved(dims, outer);
	}

	private static TensorFacts pad(OpFacts op) {
		List<SizeFormula> dims = op.dims(0);
		List<SizeFormula> amounts = op.sizes(1);
		for (int axis = 0; axis < dims.size(); axis++) {
			SizeFormula before = amounts.get(2 * axis);
			SizeFormula after = amounts.get(2 * axis + 1);
			if (!before.equals(SizeFormula.ZERO) || !after.equals(SizeFormula.ZERO)) {
				dims.set(axis, dims.get(axis).plus(before).plus(after).requireFixed());
			}
		}
		return op.computed(dims, 0);
	}

}
