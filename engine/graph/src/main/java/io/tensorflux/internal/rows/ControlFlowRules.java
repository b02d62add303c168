package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.rows.TensorFacts.Dependence;

/** Follows calls, branches and loops. */
final class ControlFlowRules {

	/** A round only makes a loop's values less exact, so few rounds are needed. */
	private static final int MAX_ROUNDS = 64;

	private static final TensorFacts COUNTER = TensorFacts.idiom(Role.COUNTER, 0);

	private final RowsPass pass;

	private final AssertionWatch assertions;

	private boolean inLoopOverRows;

	ControlFlowRules(RowsPass pass, AssertionWatch assertions) {
		this.pass = pass;
		this.assertions = assertions;
	}

	/** Returns null for an op that is no call, branch or loop. */
	@Nullable List<TensorFacts> apply(OpFacts op) {
		if (OpTrait.CALL.matches(op.node)) {
			return call(op, "f", op.inputs);
		}
		if (OpTrait.BRANCH.matches(op.node)) {
			return branch(op, op.type().endsWith("Case") ? Attrs.functions(op.attribute("branches"))
					: List.of(Attrs.callee(op.node, "then_branch"), Attrs.callee(op.node, "else_branch")));
		}
		return switch (op.type()) {
			case "Switch" ->
				(op.peek(1).is(Dependence.FIXED) || isOldAssertionGuard(op)) ? List.of(op.peek(0), op.peek(0)) : null;
			case "Merge" -> op.inputs.stream().reduce((a, b) -> join(a, b, new HashSet<>())).map(List::of).orElse(null);
			default -> OpTrait.LOOP.matches(op.node) ? this.assertions.perhaps(() -> loop(op)) : null;
		};
	}

	private List<TensorFacts> call(OpFacts op, String attribute, List<TensorFacts> arguments) {
		return this.pass.call(Attrs.callee(op.node, attribute), arguments);
	}

	/** In TF 1, an assertion gets its condition through a switch on that condition. */
	private static boolean isOldAssertionGuard(OpFacts op) {
		return op.peek(1).is(Role.FOR_ALL_ROWS) && op.peek(0).isSameTensor(op.peek(1));
	}

	/** Interprets every branch that might run, so that its assertions are judged. */
	private List<TensorFacts> branch(OpFacts op, List<String> functions) {
		TensorFacts selector = op.peek(0);
		List<TensorFacts> arguments = op.inputs.subList(1, op.inputs.size());
		boolean isIf = op.type().endsWith("If");
		SizeFormula known = selector.only();
		if (isIf && selector.rank() == 0 && known != null && known.isConstant()) {
			return this.pass.call(functions.get(known.equals(SizeFormula.ZERO) ? 1 : 0), arguments);
		}
		if (AssertionWatch.checksRaggedForm(op.node, selector)) {
			throw NotProvenException.unknown("picks one branch for the whole batch");
		}
		List<List<TensorFacts>> branches = this.assertions
			.perhaps(() -> functions.stream().map(name -> this.pass.call(name, arguments)).toList());
		if (!selector.is(Dependence.FIXED)) {
			// If some row fails such a condition, so does the batch, which then meets the
			// same assertions in the second branch.
			this.assertions.decidedByBatch(op.node,
					(isIf && selector.is(Role.FOR_ALL_ROWS)) ? functions.subList(0, 1) : functions);
			throw NotProvenException.unknown("picks one branch for the whole batch");
		}
		BinaryOperator<TensorFacts> join = (a, b) -> joinOrBlock(op, a, b, new HashSet<>());
		return IntStream.range(0, op.outputTypes.size())
			.mapToObj(output -> branches.stream().map(results -> results.get(output)).reduce(join).orElseThrow())
			.toList();
	}

	/** Widens the loop's values until a further round changes none of them. */
	private List<TensorFacts> loop(OpFacts op) {
		List<TensorFacts> state = op.inputs;
		Set<SizeFormula> widened = new HashSet<>();
		for (int round = 0; round < MAX_ROUNDS; round++) {
			if (!call(op, "cond", state).get(0).is(Dependence.FIXED)) {
				return loopOverRows(op);
			}
			List<TensorFacts> before = state;
			List<TensorFacts> after = call(op, "body", before);
			state = IntStream.range(0, before.size())
				.mapToObj(i -> joinOrBlock(op, before.get(i), after.get(i), widened))
				.toList();
			if (state.equals(before)) {
				return state;
			}
		}
		throw NotProvenException.unknown("has values that do not settle");
	}

	/**
	 * A loop as {@code tf.map_fn} makes it: counters go from zero to the number of rows,
	 * and round i reads row i and writes element i of a list. Any other value that
	 * changes is carried from row to row.
	 */
	private List<TensorFacts> loopOverRows(OpFacts op) {
		List<TensorFacts> state = new ArrayList<>(
				op.inputs.stream().map(input -> input.isScalar(SizeFormula.ZERO) ? COUNTER : input).toList());
		if (this.inLoopOverRows || !call(op, "cond", state).get(0).is(Role.ROWS_REMAIN)) {
			this.assertions.decidedByBatch(op.node,
					List.of(Attrs.callee(op.node, "cond"), Attrs.callee(op.node, "body")));
			// Such a loop often leaves finished rows unchanged, so the verdict is
			// "unknown", which the user may overrule.
			return Collections.nCopies(state.size(),
					op.mixed(NotProvenException.unknown("runs as many rounds as the whole batch needs")));
		}
		TensorFacts carried = op.mixed(NotProvenException.unknown("carries a value from row to row"));
		this.inLoopOverRows = true;
		try {
			while (true) {
				List<TensorFacts> after = call(op, "body", state);
				int changed = IntStream.range(0, state.size())
					.filter(i -> !state.get(i).equals(carried) && !isKept(state.get(i), after.get(i)))
					.findFirst()
					.orElse(-1);
				if (changed < 0) {
					boolean stillOverRows = call(op, "cond", state).get(0).is(Role.ROWS_REMAIN);
					if (!stillOverRows) {
						this.assertions.decidedByBatch(op.node, List.of(Attrs.callee(op.node, "body")));
					}
					return IntStream.range(0, state.size()).mapToObj(i -> {
						boolean mixed = !stillOverRows || state.get(i).equals(carried) || state.get(i).equals(COUNTER);
						Obstacle obstacle = after.get(i).obstacle();
						TensorFacts blocked = (obstacle != null) ? TensorFacts.blocked(Dependence.MIXED, obstacle)
								: carried.copy();
						return mixed ? blocked : after.get(i);
					}).toList();
				}
				state.set(changed, carried);
			}
		}
		finally {
			this.inLoopOverRows = false;
		}
	}

	private static boolean isKept(TensorFacts before, TensorFacts after) {
		if (before.is(Role.COUNTER)) {
			return after.is(Role.NEXT_COUNTER);
		}
		// Two fixed values may be described alike and still differ, so only the same
		// object will do.
		return before.isSameTensor(after) || (before.is(Role.EMPTY_LIST) && after.is(Role.MAPPED_LIST));
	}

	private static TensorFacts joinOrBlock(OpFacts op, TensorFacts first, TensorFacts second,
			Set<SizeFormula> widened) {
		try {
			return join(first, second, widened);
		}
		catch (NotProvenException unlike) {
			return op.mixed(NotProvenException.unknown("gives values of different kinds in its branches or rounds"));
		}
	}

	/**
	 * Finds what holds for a tensor whichever branch or round it comes from. The result
	 * equals the first value, if that describes the second too.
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
