package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.rows.TensorFacts.Dependence;

/**
 * Works out comparisons of sizes, and the lists that are cut from shapes or filled in for
 * them. True and false count as one and zero.
 */
final class FoldingRules {

	private FoldingRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Equal", op -> compare(op, order -> order == 0));
		table.add("NotEqual", op -> compare(op, order -> order != 0));
		table.add("Less", op -> compare(op, order -> order < 0));
		table.add("LessEqual", op -> compare(op, order -> order <= 0));
		table.add("Greater", op -> compare(op, order -> order > 0));
		table.add("GreaterEqual", op -> compare(op, order -> order >= 0));
		table.add("All Min Any Max", FoldingRules::extreme);
		table.add("Neg", op -> SizeRules.hasContent(op, 0) ? TensorFacts.integers(op.dims(0),
				op.sizes(0).stream().map(size -> size.times(SizeFormula.of(-1))).toList()) : null);
		table.add("Fill", FoldingRules::fill);
		table.addMany("Split",
				op -> isList(op, 1) ? split(op.sizes(1),
						Collections.nCopies(op.outputTypes.size(), (long) op.sizes(1).size() / op.outputTypes.size()))
						: null);
		table.addMany("SplitV", op -> (isList(op, 0) && SizeRules.hasConstants(op, 1) && !op.constants(1).contains(-1L))
				? split(op.sizes(0), op.constants(1)) : null);
	}

	private static boolean isList(OpFacts op, int input) {
		return SizeRules.hasContent(op, input) && op.peek(input).rank() == 1;
	}

	private static @Nullable TensorFacts compare(OpFacts op, IntPredicate holds) {
		if (op.peek(0).is(Role.SPLITS) && op.take(0).equals(op.take(1)) && holds.test(0)) {
			// Ragged code checks that two tensors are divided alike.
			return op.peek(0).as(Role.ALL_TRUE);
		}
		TensorFacts result = SizeRules.pairwise(op, (a, b) -> compare(a, b, holds));
		return (result != null && result.is(Dependence.FIXED)) ? result : null;
	}

	private static SizeFormula compare(SizeFormula a, SizeFormula b, IntPredicate holds) {
		if (a.equals(b) || (a.isConstant() && b.isConstant())) {
			return truth(holds.test(Long.compare(a.factor(), b.factor())));
		}
		if (a.equals(SizeFormula.ROWS) && b.isConstant()) {
			return compareRows(b.factor(), holds);
		}
		return (b.equals(SizeFormula.ROWS) && a.isConstant()) ? compareRows(a.factor(), order -> holds.test(-order))
				: a.opaque(b);
	}

	/** Only calls with at least one row are merged or split. */
	private static SizeFormula compareRows(long bound, IntPredicate holds) {
		return (bound < 1 || (bound == 1 && holds.test(0) == holds.test(1))) ? truth(holds.test(1))
				: SizeFormula.varying();
	}

	private static SizeFormula truth(boolean value) {
		return value ? SizeFormula.ONE : SizeFormula.ZERO;
	}

	private static @Nullable TensorFacts extreme(OpFacts op) {
		boolean whole = SizeRules.hasConstants(op, 1) && op.constants(1).size() == op.peek(0).rank()
				&& !op.flag("keep_dims");
		if (whole && op.take(0).is(Role.ALL_TRUE) && op.type().equals("All")) {
			return TensorFacts.scalar(SizeFormula.ONE);
		}
		if (!whole || !SizeRules.hasContent(op, 0)) {
			return null;
		}
		return op.sizes(0)
			.stream()
			.reduce(op.type().matches("Any|Max") ? SizeFormula::max : SizeFormula::min)
			.map(TensorFacts::scalar)
			.orElse(null);
	}

	private static @Nullable TensorFacts fill(OpFacts op) {
		SizeFormula element = op.peek(1).only();
		if (element == null) {
			return null;
		}
		List<SizeFormula> dims = op.sizes(0);
		SizeFormula count = SizeFormula.product(dims);
		if (dims.stream().allMatch(SizeFormula::isConstant) && count.factor() >= 0
				&& count.factor() <= OpFacts.MAX_CONTENT) {
			op.take(1);
			return TensorFacts.integers(dims, Collections.nCopies((int) count.factor(), element));
		}
		return (element.equals(SizeFormula.ONE) && !count.isFixed()) ? op.computed(dims).as(Role.ONES) : null;
	}

	private static List<TensorFacts> split(List<SizeFormula> content, List<Long> lengths) {
		List<SizeFormula> rest = new ArrayList<>(content);
		return lengths.stream()
			.map(length -> TensorFacts
				.vector(IntStream.range(0, length.intValue()).mapToObj(i -> rest.remove(0)).toList()))
			.toList();
	}

}
