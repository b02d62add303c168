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
 * @param stride the step
 * @param dropsAxis whether it is a single index
 * @param ellipsis whether it is {@code ...}
 * @param newAxis whether it is {@code None}
 */
record Selection(@Nullable Size begin, @Nullable Size end, Size stride, boolean dropsAxis, boolean ellipsis,
		boolean newAxis) {

	static List<Selection> of(Step step) {
		List<Size> begins = step.sizes(1);
		List<Size> ends = step.sizes(2);
		List<Size> strides = step.sizes(3);
		return IntStream.range(0, begins.size()).mapToObj(i -> {
			Predicate<String> has = mask -> (step.attribute(mask + "_mask").getI() >> i & 1) == 1;
			boolean index = has.test("shrink_axis");
			return new Selection((has.test("begin") && !index) ? null : begins.get(i),
					(has.test("end") || index) ? null : ends.get(i), strides.get(i), index, has.test("ellipsis"),
					has.test("new_axis"));
		}).toList();
	}

	boolean takesAll(Size length) {
		return !this.dropsAxis && !this.newAxis && this.stride.equals(Size.ONE)
				&& (this.begin == null || this.begin.equals(Size.ZERO))
				&& (this.end == null || this.end.equals(length));
	}

	boolean picksKnownPlaces() {
		return !this.ellipsis && !this.newAxis && bounds().allMatch(Size::isConstant) && this.stride.factor() > 0;
	}

	/** Returns the places that it picks on an axis of that length, if those are known. */
	LongStream places(long length) {
		long first = (this.begin != null) ? clamp(this.begin.factor(), length) : 0;
		long last = (this.end != null) ? clamp(this.end.factor(), length) : length;
		return this.dropsAxis ? LongStream.of(first)
				: LongStream.iterate(first, place -> place < last, place -> place + this.stride.factor());
	}

	/**
	 * Returns how many elements it leaves of an axis, and throws if it cuts an axis of
	 * rows.
	 */
	Size length(Size axis) {
		if (takesAll(axis)) {
			return axis;
		}
		Stream.concat(Stream.of(axis), bounds()).forEach(Size::requireFixed);
		if (this.dropsAxis && this.begin != null && this.begin.isConstant()) {
			axis.requireRoom(Size.of(Math.max(this.begin.factor() + 1, -this.begin.factor())));
		}
		if (this.begin == null && this.end == null && this.stride.equals(Size.of(-1))) {
			return axis;
		}
		return (axis.isConstant() && picksKnownPlaces()) ? Size.of(places(axis.factor()).count()) : Size.unknown();
	}

	private Stream<Size> bounds() {
		return Stream.of(this.begin, this.end, this.stride).filter(Objects::nonNull);
	}

	private static long clamp(long place, long length) {
		return Math.max(0, Math.min(length, (place < 0) ? place + length : place));
	}

}
