package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.rows.Value.Dependence;

/** Follows calls, branches and loops. */
final class ControlFlow {

	/**
	 * Each round makes a loop's values vaguer, which can happen only a few times for
	 * each.
	 */
	private static final int MAX_ROUNDS = 64;

	private static final Value COUNTER = Value.idiom(Role.COUNTER, 0);

	private final Interpreter interpreter;

	private final Refusals refusals;

	private boolean inLoopOverRows;

	/** How many branches and loops around the present op might not run. */
	private int undecided;

	ControlFlow(Interpreter interpreter, Refusals refusals) {
		this.interpreter = interpreter;
		this.refusals = refusals;
	}

	boolean isCertainToRun() {
		return this.undecided == 0;
	}

	/** Returns null for an op that is no call, branch or loop. */
	@Nullable List<Value> apply(Step step) {
		if (OpTrait.CALL.matches(step.node)) {
			return call(step, "f", step.inputs);
		}
		if (OpTrait.BRANCH.matches(step.node)) {
			return branch(step, step.type().endsWith("Case") ? Attrs.functions(step.attribute("branches"))
					: List.of(Attrs.callee(step.node, "then_branch"), Attrs.callee(step.node, "else_branch")));
		}
		return switch (step.type()) {
			case "Switch" -> (step.peek(1).is(Dependence.FIXED) || isOldAssertionGuard(step))
					? List.of(step.peek(0), step.peek(0)) : null;
			case "Merge" ->
				step.inputs.stream().reduce((a, b) -> Joins.join(a, b, new HashSet<>())).map(List::of).orElse(null);
			default -> OpTrait.LOOP.matches(step.node) ? perhaps(() -> loop(step)) : null;
		};
	}

	private List<Value> call(Step step, String attribute, List<Value> arguments) {
		return this.interpreter.call(Attrs.callee(step.node, attribute), arguments);
	}

	/** In TF 1, an assertion gets its condition through a switch on that condition. */
	private static boolean isOldAssertionGuard(Step step) {
		return step.peek(1).is(Role.FOR_ALL_ROWS) && step.peek(0).isSameTensor(step.peek(1));
	}

	/** Interprets a part of the graph that might not run. */
	private <T> T perhaps(Supplier<T> part) {
		this.undecided++;
		try {
			return part.get();
		}
		finally {
			this.undecided--;
		}
	}

	/** The branches are run whatever picks among them, for the assertions in them. */
	private List<Value> branch(Step step, List<String> functions) {
		Value selector = step.peek(0);
		List<Value> arguments = step.inputs.subList(1, step.inputs.size());
		boolean isIf = step.type().endsWith("If");
		Size known = selector.only();
		if (isIf && selector.rank() == 0 && known != null && known.isConstant()) {
			return this.interpreter.call(functions.get(known.equals(Size.ZERO) ? 1 : 0), arguments);
		}
		if (Refusals.checksRaggedForm(step.node, selector)) {
			throw NotProvenException.unknown("picks one branch for the whole batch");
		}
		List<List<Value>> branches = perhaps(
				() -> functions.stream().map(name -> this.interpreter.call(name, arguments)).toList());
		if (!selector.is(Dependence.FIXED)) {
			// If some row fails such a condition, so does the batch, which then meets the
			// same assertions in the second branch.
			this.refusals.decidedByBatch(step.node,
					(isIf && selector.is(Role.FOR_ALL_ROWS)) ? functions.subList(0, 1) : functions);
			throw NotProvenException.unknown("picks one branch for the whole batch");
		}
		return IntStream.range(0, step.outputTypes.size())
			.mapToObj(output -> branches.stream()
				.map(results -> results.get(output))
				.reduce((a, b) -> join(step, a, b, new HashSet<>()))
				.orElseThrow())
			.toList();
	}

	/** Widens the loop's values until a further round changes none of them. */
	private List<Value> loop(Step step) {
		List<Value> state = step.inputs;
		Set<Size> widened = new HashSet<>();
		for (int round = 0; round < MAX_ROUNDS; round++) {
			if (!call(step, "cond", state).get(0).is(Dependence.FIXED)) {
				return loopOverRows(step);
			}
			List<Value> before = state;
			List<Value> after = call(step, "body", before);
			state = IntStream.range(0, before.size())
				.mapToObj(i -> join(step, before.get(i), after.get(i), widened))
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
	private List<Value> loopOverRows(Step step) {
		List<Value> state = new ArrayList<>(
				step.inputs.stream().map(input -> (input.isScalar(Size.ZERO)) ? COUNTER : input).toList());
		if (this.inLoopOverRows || !call(step, "cond", state).get(0).is(Role.ROWS_REMAIN)) {
			this.refusals.decidedByBatch(step.node,
					List.of(Attrs.callee(step.node, "cond"), Attrs.callee(step.node, "body")));
			// Such a loop often leaves the rows that are done alone, so its author may
			// know better.
			return Collections.nCopies(state.size(),
					step.mixed(NotProvenException.unknown("runs as many rounds as the whole batch needs")));
		}
		Value carried = step.mixed(NotProvenException.unknown("carries a value from row to row"));
		this.inLoopOverRows = true;
		try {
			while (true) {
				List<Value> after = call(step, "body", state);
				int changed = IntStream.range(0, state.size())
					.filter(i -> !state.get(i).equals(carried) && !isKept(state.get(i), after.get(i)))
					.findFirst()
					.orElse(-1);
				if (changed < 0) {
					boolean stillOverRows = call(step, "cond", state).get(0).is(Role.ROWS_REMAIN);
					if (!stillOverRows) {
						this.refusals.decidedByBatch(step.node, List.of(Attrs.callee(step.node, "body")));
					}
					return IntStream.range(0, state.size()).mapToObj(i -> {
						boolean mixed = !stillOverRows || state.get(i).equals(carried) || state.get(i).equals(COUNTER);
						Obstacle obstacle = after.get(i).obstacle();
						return !mixed ? after.get(i)
								: ((obstacle != null) ? Value.blocked(Dependence.MIXED, obstacle) : carried.copy());
					}).toList();
				}
				state.set(changed, carried);
			}
		}
		finally {
			this.inLoopOverRows = false;
		}
	}

	private static boolean isKept(Value before, Value after) {
		if (before.is(Role.COUNTER)) {
			return after.is(Role.NEXT_COUNTER);
		}
		// Two fixed values may be described alike and still differ, so only the same
		// object will do.
		return before.isSameTensor(after) || (before.is(Role.EMPTY_LIST) && after.is(Role.MAPPED_LIST));
	}

	private static Value join(Step step, Value first, Value second, Set<Size> widened) {
		try {
			return Joins.join(first, second, widened);
		}
		catch (NotProvenException unlike) {
			return step.mixed(NotProvenException.unknown("gives values of different kinds in its branches or rounds"));
		}
	}

}
