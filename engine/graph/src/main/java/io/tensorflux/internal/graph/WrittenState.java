package io.tensorflux.internal.graph;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.proto.NodeDef;

/** Finds the variables and tables that a program may change, erring towards more. */
public final class WrittenState {

	private final Program program;

	private final Map<String, Set<String>> byFunction = new HashMap<>();

	private WrittenState(Program program) {
		this.program = program;
	}

	/** Returns the ops of the main function whose state may change. */
	public static List<NodeDef> of(Program program) {
		Set<String> written = new WrittenState(program).in(program.main());
		return program.main().nodes().stream().filter(node -> written.contains(node.getName())).toList();
	}

	private Set<String> in(GraphBody body) {
		Map<String, NodeDef> nodes = GraphBody.byName(body.nodes());
		Stream<String> written = body.nodes().stream().flatMap(this::writtenInputs);
		return written.map(input -> origin(nodes, input)).collect(Collectors.toSet());
	}

	private Stream<String> writtenInputs(NodeDef node) {
		List<String> inputs = GraphBody.dataInputs(node);
		if (this.program.callees(node).findAny().isEmpty()) {
			return Effects.writesState(node.getOp()) ? inputs.stream() : Stream.empty();
		}
		return this.program.callees(node).flatMap(name -> {
			List<Integer> fromEnd = writtenArguments(name);
			if (OpTrait.RUNS_FUNCTIONS.matches(node)) {
				return fromEnd.stream().map(distance -> inputs.get(inputs.size() - distance));
			}
			return fromEnd.isEmpty() ? Stream.empty() : inputs.stream();
		});
	}

	/** Returns the arguments that a function may change, where 1 is the last. */
	private List<Integer> writtenArguments(String function) {
		GraphBody body = Objects.requireNonNull(this.program.library().get(function));
		// A recursive call finds the first entry, which says that all is written.
		if (this.byFunction.putIfAbsent(function, Set.copyOf(body.inputs())) == null) {
			this.byFunction.put(function, in(body));
		}
		Set<String> written = Objects.requireNonNull(this.byFunction.get(function));
		int count = body.inputs().size();
		return IntStream.rangeClosed(1, count)
			.filter(distance -> written.contains(body.inputs().get(count - distance)))
			.boxed()
			.toList();
	}

	/** Follows a handle back to the op that holds its state. */
	private static String origin(Map<String, NodeDef> nodes, String tensor) {
		Port port = Port.parse(tensor);
		while (true) {
			NodeDef node = GraphBody.find(nodes, port.op());
			// A loop of any kind, XLA's too, returns a handle where it got it.
			boolean byPosition = OpTrait.PASSES_ON.matches(node) || node.getOp().endsWith("While");
			if (!byPosition && !OpTrait.FORWARDS.matches(node)) {
				return port.op();
			}
			port = Port.parse(node.getInput(byPosition ? port.index() : 0));
		}
	}

}
