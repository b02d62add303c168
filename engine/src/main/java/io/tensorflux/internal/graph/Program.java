package io.tensorflux.internal.graph;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.capi.ExecutionPolicy.GraphKind;
import io.tensorflux.internal.capi.GraphTraits;
import io.tensorflux.spi.graph.StateWriters;

/**
 * A function with all the functions that it calls.
 *
 * @param main what a call runs
 * @param library the functions that attributes refer to, by name
 */
public record Program(GraphBody main, Map<String, GraphBody> library) {

	/** Marks a loop of ours that sleeps between rounds, and so holds no thread. */
	public static final String IDLE_LOOP = "_tensorflux_idle";

	/**
	 * On the calling thread, TensorFlow runs whatever follows a call that it did not
	 * inline up to 8 KB deeper in the stack, and an overflow there kills the JVM. This
	 * many fit a stack of 256 KB.
	 */
	private static final int MAX_INLINE_CALLS = 16;

	private static final Set<String> CALLS = Set.of("If", "While", "Case", "StatefulPartitionedCall");

	private static final Set<String> XLA_MARKS = Set.of("_XlaMustCompile", "_XlaCompile");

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
			callees(pending.pop()).forEach(name -> {
				GraphBody body = Objects.requireNonNull(this.library.get(name));
				if (found.put(name, body) == null) {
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

	/** Returns what decides how a session may run it. */
	public GraphTraits traits() {
		boolean xla = usesXla();
		boolean writesState = StateWriters.first(reachableNodes().map(NodeDef::getOp)).isPresent();
		return new GraphTraits(kind(), !xla && hasFewCalls(), !xla && !writesState);
	}

	/**
	 * XLA's compiler runs on the stack of the op that needs it, and keeps inputs that are
	 * constants to it as the keys of its cache.
	 */
	private boolean usesXla() {
		return reachableNodes().anyMatch(node -> node.getOp().startsWith("Xla") || XLA_MARKS.stream()
			.anyMatch(mark -> node.getAttrOrDefault(mark, AttrValue.getDefaultInstance()).getB()));
	}

	public GraphKind kind() {
		return reachableNodes().map(Program::kind).max(Comparator.naturalOrder()).orElse(GraphKind.STRAIGHT);
	}

	private boolean hasFewCalls() {
		Deque<GraphBody> pending = new ArrayDeque<>(List.of(this.main));
		for (int calls = 0; calls <= MAX_INLINE_CALLS && !pending.isEmpty(); calls++) {
			pending.pop().nodes().stream().flatMap(this::callees).map(this.library::get).forEach(pending::add);
		}
		return pending.isEmpty();
	}

	public boolean mayWait() {
		return reachableNodes().anyMatch(node -> kind(node) == GraphKind.WAITS);
	}

	public static GraphKind kind(String op) {
		if (LOOPS.matcher(op).matches()) {
			return GraphKind.LOOPS;
		}
		return WAITS.matcher(op).matches() ? GraphKind.WAITS : GraphKind.STRAIGHT;
	}

	private Stream<String> callees(NodeDef node) {
		return Stream
			.concat(Stream.of(node.getOp()),
					node.getAttrMap().values().stream().flatMap(value -> Attrs.functions(value).stream()))
			.filter(this.library::containsKey);
	}

	private static GraphKind kind(NodeDef node) {
		return node.containsAttr(IDLE_LOOP) ? GraphKind.WAITS : kind(node.getOp());
	}
}
