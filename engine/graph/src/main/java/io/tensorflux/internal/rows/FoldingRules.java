package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.rows.Value.Dependence;

/**
 * Works out comparisons of sizes, and the lists that are cut from shapes or filled in for
 * them. True and false count as one and zero.
 */
final class FoldingRules {

	private FoldingRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Equal", step -> compare(step, order -> order == 0));
		table.add("NotEqual", step -> compare(step, order -> order != 0));
		table.add("Less", step -> compare(step, order -> order < 0));
		table.add("LessEqual", step -> compare(step, order -> order <= 0));
		table.add("Greater", step -> compare(step, order -> order > 0));
		table.add("GreaterEqual", step -> compare(step, order -> order >= 0));
		table.add("All Min Any Max", FoldingRules::extreme);
		table.add("Neg", step -> SizeRules.hasContent(step, 0)
				? Value.integers(step.dims(0), step.sizes(0).stream().map(size -> size.times(Size.of(-1))).toList())
				: null);
		table.add("Fill", FoldingRules::fill);
		table.addMany("Split", step -> isList(step, 1) ? split(step.sizes(1),
				Collections.nCopies(step.outputTypes.size(), (long) step.sizes(1).size() / step.outputTypes.size()))
				: null);
		table.addMany("SplitV",
				step -> (isList(step, 0) && SizeRules.hasConstants(step, 1) && !step.constants(1).contains(-1L))
						? split(step.sizes(0), step.constants(1)) : null);
	}

	private static boolean isList(Step step, int input) {
		return SizeRules.hasContent(step, input) && step.peek(input).rank() == 1;
	}

	private static @Nullable Value compare(Step step, IntPredicate holds) {
		if (step.peek(0).is(Role.SPLITS) && step.take(0).equals(step.take(1)) && holds.test(0)) {
			// Ragged code checks that two tensors are divided alike.
			return step.peek(0).as(Role.ALL_TRUE);
		}
		Value result = SizeRules.pairwise(step, (a, b) -> compare(a, b, holds));
		return (result != null && result.is(Dependence.FIXED)) ? result : null;
	}

	private static Size compare(Size a, Size b, IntPredicate holds) {
		if (a.equals(b) || (a.isConstant() && b.isConstant())) {
			return truth(holds.test(Long.compare(a.factor(), b.factor())));
		}
		if (a.equals(Size.ROWS) && b.isConstant()) {
			return compareRows(b.factor(), holds);
		}
		return (b.equals(Size.ROWS) && a.isConstant()) ? compareRows(a.factor(), order -> holds.test(-order))
				: a.opaque(b);
	}

	/** Only calls with at least one row are merged or split. */
	private static Size compareRows(long bound, IntPredicate holds) {
		return (bound < 1 || (bound == 1 && holds.test(0) == holds.test(1))) ? truth(holds.test(1)) : Size.varying();
	}

	private static Size truth(boolean value) {
		return value ? Size.ONE : Size.ZERO;
	}

	private static @Nullable Value extreme(Step step) {
		boolean whole = SizeRules.hasConstants(step, 1) && step.constants(1).size() == step.peek(0).rank()
				&& !step.flag("keep_dims");
		if (whole && step.take(0).is(Role.ALL_TRUE) && step.type().equals("All")) {
			return Value.scalar(Size.ONE);
		}
		if (!whole || !SizeRules.hasContent(step, 0)) {
			return null;
		}
		return step.sizes(0)
			.stream()
			.reduce(step.type().matches("Any|Max") ? Size::max : Size::min)
			.map(Value::scalar)
			.orElse(null);
	}

	private static @Nullable Value fill(Step step) {
		Size element = step.peek(1).only();
		if (element == null) {
			return null;
		}
		List<Size> dims = step.sizes(0);
		Size count = Size.product(dims);
		if (dims.stream().allMatch(Size::isConstant) && count.factor() >= 0 && count.factor() <= Step.MAX_CONTENT) {
			step.take(1);
			return Value.integers(dims, Collections.nCopies((int) count.factor(), element));
		}
		return (element.equals(Size.ONE) && !count.isFixed()) ? step.computed(dims).as(Role.ONES) : null;
	}

	private static List<Value> split(List<Size> content, List<Long> lengths) {
		List<Size> rest = new ArrayList<>(content);
		return lengths.stream()
			.map(length -> Value.vector(IntStream.range(0, length.intValue()).mapToObj(i -> rest.remove(0)).toList()))
			.toList();
	}

}
