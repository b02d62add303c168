package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.rows.TensorFacts.Dependence;

/**
 * Watches the ops that run only so that they can fail. No output depends on them, but a
 * row that they refuse alone must not pass among others.
 */
final class AssertionWatch {

	/** The scopes in which TensorFlow checks that a ragged tensor is well formed. */
	private static final Pattern RAGGED_FACTORY = Pattern.compile("(^|/)(Ragged|RowPartition)From\\w+/");

	private final Program program;

	/** The first reason that was found why the proof must fail. */
	@Nullable Obstacle first;

	/** How many of the branches and loops around the present op might not run. */
	private int undecided;

	AssertionWatch(Program program) {
		this.program = program;
	}

	/**
	 * Tells whether an op checks how the items of a ragged tensor are divided into rows.
	 * That cannot fail for the divisions that the rules follow, and the others block the
	 * proof anyway.
	 */
	static boolean checksRaggedForm(NodeDef node, TensorFacts condition) {
		return condition.is(Dependence.SIZES) && RAGGED_FACTORY.matcher(node.getName()).find();
	}

	/** Interprets a part of the graph that might not run. */
	<T> T perhaps(Supplier<T> part) {
		this.undecided++;
		try {
			return part.get();
		}
		finally {
			this.undecided--;
		}
	}

	/** Judges an assertion, which is certain to run outside branches and loops. */
	void assertion(OpFacts op) {
		TensorFacts condition = op.peek(0);
		if (this.undecided == 0 && condition.holds(SizeFormula.ZERO)) {
			note(op.node, "refuses inputs of these shapes");
		}
		else if (!condition.is(Dependence.FIXED) && !condition.is(Dependence.ONE_ROW)
				&& !condition.is(Role.FOR_ALL_ROWS) && !checksRaggedForm(op.node, condition)) {
			note(op.node, "checks something about all rows together");
		}
	}

	/** Notes that the whole batch decides whether or how often those functions run. */
	void decidedByBatch(NodeDef node, List<String> functions) {
		boolean checks = functions.stream()
			.flatMap(name -> Stream.ofNullable(this.program.library().get(name)))
			.flatMap(body -> new Program(body, this.program.library()).reachableNodes())
			.anyMatch(OpTrait.CHECKS::matches);
		if (checks) {
			note(node, "checks something about all rows together");
		}
	}

	/** Judges the ops that a function waits for, with or without using their outputs. */
	void awaited(GraphBody body, Map<String, List<TensorFacts>> results) {
		Map<String, NodeDef> nodes = GraphBody.byName(body.nodes());
		Stream
			.concat(body.targets().stream(),
					body.nodes().stream().flatMap(node -> GraphBody.controlInputs(node).stream()))
			.map(name -> GraphBody.find(nodes, GraphBody.source(nodes, GraphBody.producer(name))))
			.filter(node -> this.program.callees(node).findAny().isEmpty() && !body.inputs().contains(node.getName()))
			.forEach(node -> results.getOrDefault(node.getName(), List.of())
				.stream()
				.findFirst()
				.filter(value -> value.obstacle() != null && !value.is(Role.FOR_ALL_ROWS)
						&& !checksRaggedForm(node, value))
				.ifPresent(value -> note(node, "may fail for a row alone, and yet not for a batch")));
	}

	private void note(NodeDef node, String predicate) {
		if (this.first == null) {
			this.first = NotProvenException.unknown(predicate).blame(node);
		}
	}

}
