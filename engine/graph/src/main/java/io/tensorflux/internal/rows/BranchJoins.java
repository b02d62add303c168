package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import io.tensorflux.internal.rows.TensorFacts.Dependence;

/** Finds what holds for a tensor whichever branch or round it comes from. */
final class BranchJoins {

	private BranchJoins() {
	}

	/**
	 * Returns a value that equals the first, if that describes the second too.
	 * @param widened the unknowns that already stand for any fixed length; it adds to
	 * them
	 */
	static TensorFacts join(TensorFacts first, TensorFacts second, Set<SizeFormula> widened) {
		if (first.equals(second)) {
			return first.isSameTensor(second) ? first : first.copy();
		}
		Optional<Obstacle> obstacle = Obstacle
			.strongest(Stream.of(first, second).map(TensorFacts::obstacle).filter(Objects::nonNull).toList());
		if (obstacle.isPresent()) {
			return TensorFacts.blocked(Dependence.MIXED, obstacle.get());
		}
		if (first.is(Role.EMPTY_LIST) && second.is(Role.NONE)) {
			return second.copy();
		}
		List<SizeFormula> a = first.dims();
		List<SizeFormula> b = second.dims();
		boolean alike = first.dependence() == second.dependence() && first.outer().equals(second.outer())
				&& first.rank() == second.rank();
		if (first.is(Dependence.FIXED) && second.is(Dependence.FIXED) && (a == null || !alike)) {
			return TensorFacts.fixed(null);
		}
		if (a == null || b == null || !alike || !(first.is(Dependence.FIXED) || first.is(Dependence.ROWS))) {
			throw NotProvenException.unknown("gives values of different kinds in its branches or rounds");
		}
		List<SizeFormula> dims = new ArrayList<>();
		for (int axis = 0; axis < a.size(); axis++) {
			SizeFormula length = a.get(axis);
			if (!length.isFixed() || !b.get(axis).isFixed()) {
				length.requireSame(b.get(axis));
			}
			if (!length.equals(b.get(axis)) && !widened.contains(length)) {
				length = SizeFormula.unknown();
				widened.add(length);
			}
			dims.add(length);
		}
		return first.is(Dependence.ROWS) ? TensorFacts.rows(dims, first.outer()) : TensorFacts.fixed(dims);
	}

}
