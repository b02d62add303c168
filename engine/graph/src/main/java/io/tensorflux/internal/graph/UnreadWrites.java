package io.tensorflux.internal.graph;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

import org.tensorflow.proto.NodeDef;

/**
 * Finds the writes to variables that no answer can ever show. Keras advances the seed of
 * a recurrent layer's dropout in each call, for example, though it drops nothing when it
 * serves. Such a write is no state, so the passes get a program without it.
 * <p>
 * The search goes backwards from the outputs and from all other effects. A write counts
 * once its variable has been reached, and the search then goes on from what it writes.
 */
public final class UnreadWrites {

	/** These ops show nothing of the state except through their outputs. */
	private static final Set<String> SILENT = Set.of("ReadVariableOp", "VarHandleOp", "DisableCopyOnRead", "Identity",
			"NoOp", "Placeholder");

	private final Map<OpPlace, NodeDef> nodes = new HashMap<>();

	private final Map<String, GraphBody> bodies;

	private final Map<String, List<OpPlace>> callers = new HashMap<>();

	private final Program program;

	private final Set<Flow> reached = new HashSet<>();

	private final Set<String> readVariables = new HashSet<>();

	private UnreadWrites(Program program) {
		this.program = program;
		this.bodies = new HashMap<>(program.reachableFunctions());
		this.bodies.put(OpPlace.MAIN, program.main());
		this.bodies.forEach((function, body) -> body.nodes().forEach(node -> {
			OpPlace place = new OpPlace(function, node.getName());
			this.nodes.put(place, node);
			program.callees(node)
				.forEach(callee -> this.callers.computeIfAbsent(callee, key -> new ArrayList<>()).add(place));
		}));
	}

	/** Finds the writes in a program that holds every user of its variables. */
	public static Set<OpPlace> find(Program all) {
		return all.reachableNodes().anyMatch(OpTrait.ASSIGNS_VARIABLE::matches) ? new UnreadWrites(all).search()
				: Set.of();
	}

	/** Returns a part of the program that was searched, without those writes. */
	public static Program remove(Program program, Set<OpPlace> writes) {
		return writes.isEmpty() ? program : program.edit(writes::contains, (editor, write) -> editor
			.put(GraphBody.node(write.getName(), "NoOp", Map.of(), GraphBody.controlInputs(write))));
	}

	private Set<OpPlace> search() {
		Set<OpPlace> writes = new HashSet<>();
		reach(outputs(OpPlace.MAIN));
		this.nodes.forEach((place, node) -> {
			if (OpTrait.ASSIGNS_VARIABLE.matches(node)) {
				writes.add(place);
			}
			reach(alwaysNeeded(place, node));
		});
		for (int before = -1; before != writes.size();) {
			before = writes.size();
			for (OpPlace write : List.copyOf(writes)) {
				if (mayBeRead(input(write, 0), new HashSet<>())) {
					writes.remove(write);
					reach(inputs(write));
				}
			}
		}
		return Set.copyOf(writes);
	}

	/** Returns what an op shows of the state, even if no output of it is used. */
	private Stream<Flow> alwaysNeeded(OpPlace place, NodeDef node) {
		Stream<Flow> awaited = GraphBody.controlInputs(node)
			.stream()
			.map(name -> new OpPlace(place.function(), GraphBody.producer(name)))
			.filter(other -> !isSilent(node(other)))
			.flatMap(this::inputs);
		Stream<Flow> own = Stream.empty();
		if (OpTrait.LOOP.matches(node)) {
			own = outputs(Attrs.callee(node, "cond"));
		}
		else if (OpTrait.RUNS_FUNCTIONS.matches(node)) {
			own = OpTrait.CALL.matches(node) ? Stream.empty() : Stream.of(input(place, 0));
		}
		else if (!isSilent(node) && (OpCatalog.definition(node.getOp()).getIsStateful()
				|| Effects.writesState(node.getOp()) || this.program.callees(node).findAny().isPresent())) {
			own = Stream.concat(inputs(place), this.program.callees(node).flatMap(this::outputs));
		}
		return Stream.concat(awaited, own);
	}

	private void reach(Stream<Flow> start) {
		Deque<Flow> pending = new ArrayDeque<>(start.toList());
		while (!pending.isEmpty()) {
			Flow flow = pending.pop();
			if (this.reached.add(flow)) {
				if (node(flow.from()).getOp().equals("VarHandleOp")) {
					this.readVariables.add(Attrs.sharedName(node(flow.from())));
				}
				sources(flow).forEach(pending::push);
			}
		}
	}

	/** Tells whether a handle's variable is read, or cannot be identified. */
	private boolean mayBeRead(Flow handle, Set<Flow> seen) {
		NodeDef node = node(handle.from());
		if (node.getOp().equals("VarHandleOp")) {
			return this.readVariables.contains(Attrs.sharedName(node));
		}
		boolean passedOn = OpTrait.IDENTITY.matches(node) || OpTrait.RUNS_FUNCTIONS.matches(node)
				|| (argument(handle.from()) >= 0 && callers(handle.from().function())
					.allMatch(caller -> OpTrait.RUNS_FUNCTIONS.matches(node(caller))));
		return !passedOn || (seen.add(handle) && sources(handle).anyMatch(source -> mayBeRead(source, seen)));
	}

	/** Returns the tensors that one is computed from. */
	private Stream<Flow> sources(Flow flow) {
		NodeDef node = node(flow.from());
		int argument = argument(flow.from());
		if (argument >= 0) {
			int fromEnd = body(flow.from().function()).inputs().size() - argument;
			return callers(flow.from().function()).filter(caller -> OpTrait.RUNS_FUNCTIONS.matches(node(caller)))
				.map(caller -> OpTrait.LOOP.matches(node(caller)) ? new Flow(caller, argument)
						: input(caller, GraphBody.dataInputs(node(caller)).size() - fromEnd));
		}
		if (OpTrait.LOOP.matches(node)) {
			return Stream.of(input(flow.from(), flow.output()), output(Attrs.callee(node, "body"), flow.output()));
		}
		return OpTrait.RUNS_FUNCTIONS.matches(node)
				? this.program.callees(node).map(callee -> output(callee, flow.output())) : inputs(flow.from());
	}

	private static boolean isSilent(NodeDef node) {
		return SILENT.contains(node.getOp()) || OpTrait.ASSIGNS_VARIABLE.matches(node)
				|| OpTrait.RUNS_FUNCTIONS.matches(node);
	}

	/** Returns which argument of a called function an op stands for, or -1. */
	private int argument(OpPlace place) {
		return place.function().equals(OpPlace.MAIN) ? -1 : body(place.function()).inputs().indexOf(place.op());
	}

	private Stream<OpPlace> callers(String function) {
		return this.callers.getOrDefault(function, List.of()).stream();
	}

	private GraphBody body(String function) {
		return Objects.requireNonNull(this.bodies.get(function));
	}

	private NodeDef node(OpPlace place) {
		return this.nodes.getOrDefault(place, NodeDef.getDefaultInstance());
	}

	private Flow input(OpPlace place, int index) {
		return Flow.of(place.function(), node(place).getInput(index));
	}

	private Stream<Flow> inputs(OpPlace place) {
		return GraphBody.dataInputs(node(place)).stream().map(tensor -> Flow.of(place.function(), tensor));
	}

	private Flow output(String function, int index) {
		return Flow.of(function, body(function).outputs().get(index));
	}

	private Stream<Flow> outputs(String function) {
		return body(function).outputs().stream().map(tensor -> Flow.of(function, tensor));
	}

	/** One output of one op. */
	private record Flow(OpPlace from, int output) {

		static Flow of(String function, String tensor) {
			Port port = Port.parse(tensor);
			return new Flow(new OpPlace(function, port.op()), port.index());
		}

	}

}
