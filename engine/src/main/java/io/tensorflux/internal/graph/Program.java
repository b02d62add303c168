package io.tensorflux.internal.graph;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.capi.Pace;

/**
 * A function with all the functions that it calls.
 *
 * @param main what a call runs
 * @param library the functions that attributes refer to, by name
 */
public record Program(GraphBody main, Map<String, GraphBody> library) {

	/** Marks a loop of ours that sleeps between rounds, and so holds no thread. */
	public static final String IDLE_LOOP = "_tensorflux_idle";

	private static final Set<String> CALLS = Set.of("If", "While", "Case", "StatefulPartitionedCall");

	private static final Pattern LOOPS = Pattern.compile("(Stateless)?While|(Ref)?NextIteration|For|ReduceDataset");

	private static final Pattern WAITS = Pattern.compile(
			"Queue(De|En)queue.*|Barrier.*|MutexLock|.*Unstage.*|.*Peek|Iterator.*|DatasetTo.*|Batch(Function)?|Unbatch|Reader.*|_?Recv");

	/** Visits every op that a call may run, each function once. */
	public Stream<NodeDef> reachableNodes() {
		return Stream.concat(Stream.of(this.main), reachableFunctions().values().stream())
			.flatMap(body -> body.nodes().stream());
	}

	/** Returns the part of the library that a call may run. */
	public Map<String, GraphBody> reachableFunctions() {
		Map<String, GraphBody> found = new LinkedHashMap<>();
		Deque<NodeDef> pending = new ArrayDeque<>(this.main.nodes());
		while (!pending.isEmpty()) {
			NodeDef node = pending.pop();
			Stream
				.concat(Stream.of(node.getOp()),
						node.getAttrMap().values().stream().flatMap(value -> Attrs.functions(value).stream()))
				.forEach(name -> {
					GraphBody body = this.library.get(name);
					if (body != null && found.put(name, body) == null) {
						pending.addAll(body.nodes());
					}
				});
		}
		return found;
	}

	/**
	 * Returns the reachable part, with each function under a name of its own in this
	 * process.
	 */
	public Program withFreshNames() {
		Map<String, GraphBody> reachable = reachableFunctions();
		Map<String, String> names = reachable.keySet()
			.stream()
			.collect(Collectors.toMap(name -> name, FunctionDefs::freshName));
		UnaryOperator<GraphBody> rename = body -> body.withNodes(body.nodes().stream().map(node -> {
			NodeDef.Builder renamed = node.toBuilder();
			node.getAttrMap().forEach((key, value) -> {
				if (value.hasFunc() && names.containsKey(value.getFunc().getName())) {
					renamed.putAttr(key, Attrs.function(names.get(value.getFunc().getName())));
				}
			});
			return renamed.build();
		}).toList());
		Map<String, GraphBody> functions = new LinkedHashMap<>();
		reachable.forEach((name, body) -> functions.put(names.get(name), rename.apply(body)));
		return new Program(rename.apply(this.main), functions);
	}

	/**
	 * Tells whether no op has, reads or changes state. Calls and control flow count as
	 * stateful only through what they run.
	 */
	public boolean isPure() {
		return reachableNodes()
			.allMatch(node -> CALLS.contains(node.getOp()) || !FunctionDefs.definition(node, Map.of()).getIsStateful());
	}

	public Pace pace() {
		return reachableNodes().map(Program::pace).max(Comparator.naturalOrder()).orElse(Pace.STRAIGHT);
	}

	public boolean mayWait() {
		return reachableNodes().anyMatch(node -> pace(node) == Pace.WAITS);
	}

	public static Pace pace(String op) {
		if (LOOPS.matcher(op).matches()) {
			return Pace.LOOPS;
		}
		return WAITS.matcher(op).matches() ? Pace.WAITS : Pace.STRAIGHT;
	}

	private static Pace pace(NodeDef node) {
		return node.containsAttr(IDLE_LOOP) ? Pace.WAITS : pace(node.getOp());
	}
}
