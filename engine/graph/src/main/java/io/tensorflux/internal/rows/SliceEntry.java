package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

/**
 * One entry between the brackets of a Python slice, as {@code StridedSlice} stores it.
 *
 * @param begin the start, or null if it was left out
 * @param end the end, or null if it was left out
 * @param dropsAxis whether it is a single index
 * @param ellipsis whether it is {@code ...}
 * @param newAxis whether it is {@code None}
 */
record SliceEntry(@Nullable SizeFormula begin, @Nullable SizeFormula end, SizeFormula stride, boolean dropsAxis,
		boolean ellipsis, boolean newAxis) {

	static List<SliceEntry> of(OpFacts op) {
		List<SizeFormula> begins = op.sizes(1);
		List<SizeFormula> ends = op.sizes(2);
		List<SizeFormula> strides = op.sizes(3);
		return IntStream.range(0, begins.size()).mapToObj(i -> {
			Predicate<String> has = mask -> (op.attribute(mask + "_mask").getI() >> i & 1) == 1;
			boolean index = has.test("shrink_axis");
			return new SliceEntry((has.test("begin") && !index) ? null : begins.get(i),
					(has.test("end") || index) ? null : ends.get(i), strides.get(i), index, has.test("ellipsis"),
					has.test("new_axis"));
		}).toList();
	}

	boolean takesAll(SizeFormula length) {
		return !this.dropsAxis && !this.newAxis && this.stride.equals(SizeFormula.ONE)
				&& (this.begin == null || this.begin.equals(SizeFormula.ZERO))
				&& (this.end == null || this.end.equals(length));
	}

	boolean picksKnownPlaces() {
		return !this.ellipsis && !this.newAxis && bounds().allMatch(SizeFormula::isConstant)
				&& this.stride.factor() > 0;
	}

	/** Returns the places that it picks on an axis of that length, if those are known. */
	LongStream places(long length) {
		long first = (this.begin != null) ? clamp(this.begin.factor(), length) : 0;
		long last = (this.end != null) ? clamp(this.end.factor(), length) : length;
		return this.dropsAxis ? LongStream.of(first)
				: LongStream.iterate(first, place -> place < last, place -> place + this.stride.factor());
	}

	/** Returns the length that is left of an axis, or throws if it cuts through rows. */
	SizeFormula length(SizeFormula axis) {
		if (takesAll(axis)) {
			return axis;
		}
		Stream.concat(Stream.of(axis), bounds()).forEach(SizeFormula::requireFixed);
		if (this.dropsAxis && this.begin != null && this.begin.isConstant()) {
			axis.requireRoom(SizeFormula.of(Math.max(this.begin.factor() + 1, -this.begin.factor())));
		}
		if (this.begin == null && this.end == null && this.stride.equals(SizeFormula.of(-1))) {
			return axis;
		}
		return (axis.isConstant() && picksKnownPlaces()) ? SizeFormula.of(places(axis.factor()).count())
				: SizeFormula.unknown();
	}

	private Stream<SizeFormula> bounds() {
		return Stream.of(this.begin, this.end, this.stride).filter(Objects::nonNull);
	}

	private static long clamp(long place, long length) {
		return Math.max(0, Math.min(length, (place < 0) ? place + length : place));
	}

}
