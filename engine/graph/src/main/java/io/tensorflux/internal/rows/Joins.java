package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import io.tensorflux.internal.rows.Value.Dependence;

/**
 * Finds what holds for a tensor that may come from either of two branches, or from any
 * round of a loop.
 */
final class Joins {

	private Joins() {
	}

	/**
	 * Returns a value that equals the first, if that describes the second too.
	 * @param widened the unknowns that already stand for any fixed length; it adds to
	 * them
	 */
	static Value join(Value first, Value second, Set<Size> widened) {
		if (first.equals(second)) {
			return first.isSameTensor(second) ? first : first.copy();
		}
		Optional<Obstacle> obstacle = Obstacle
			.strongest(Stream.of(first, second).map(Value::obstacle).filter(Objects::nonNull).toList());
		if (obstacle.isPresent()) {
			return Value.blocked(Dependence.MIXED, obstacle.get());
		}
		if (first.is(Role.EMPTY_LIST) && second.is(Role.NONE)) {
			return second.copy();
		}
		List<Size> a = first.dims();
		List<Size> b = second.dims();
		boolean alike = first.dependence() == second.dependence() && first.outer().equals(second.outer())
				&& first.rank() == second.rank();
		if (first.is(Dependence.FIXED) && second.is(Dependence.FIXED) && (a == null || !alike)) {
			return Value.fixed(null);
		}
		if (a == null || b == null || !alike || !(first.is(Dependence.FIXED) || first.is(Dependence.ROWS))) {
			throw NotProvenException.unknown("gives values of different kinds in its branches or rounds");
		}
		List<Size> dims = new ArrayList<>();
		for (int axis = 0; axis < a.size(); axis++) {
			Size length = a.get(axis);
			if (!length.isFixed() || !b.get(axis).isFixed()) {
				length.requireSame(b.get(axis));
			}
			if (!length.equals(b.get(axis)) && !widened.contains(length)) {
				length = Size.unknown();
				widened.add(length);
			}
			dims.add(length);
		}
		return first.is(Dependence.ROWS) ? Value.rows(dims, first.outer()) : Value.fixed(dims);
	}

}
