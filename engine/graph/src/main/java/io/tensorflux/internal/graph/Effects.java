package io.tensorflux.internal.graph;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

/**
 * What a program does besides computing its outputs. This is the one place that knows
 * which ops have state, loop or wait.
 *
 * @param stateWriter the type of an op that changes state or draws random numbers, if any
 * does
 * @param kind how long it can keep its caller waiting
 * @param mayWait whether an op waits, even if another loops
 * @param usesXla whether XLA compiles a part of it
 */
public record Effects(Optional<String> stateWriter, GraphKind kind, boolean mayWait, boolean usesXla) {

	/** Marks a loop of ours that sleeps between rounds, and so holds no thread. */
	public static final String IDLE_LOOP = "_tensorflux_idle";

	/** These count as stateful only through the functions that they run. */
	private static final Pattern CALLS = Pattern.compile("If|While|Case|StatefulPartitionedCall");

	private static final Pattern READS = Pattern.compile(
			"ReadVariableOp|ResourceGather(Nd)?|VariableShape|VarIsInitializedOp|LookupTable(Find|Size|Export)(V2)?");

	/**
	 * A queue's size is read without changing it, but other calls change it all the time.
	 */
	private static final Pattern READS_QUEUE = Pattern.compile("Queue(Size|IsClosed)(V2)?");

	/** Further ops that TensorFlow calls stateful, but that leave nothing behind. */
	private static final Pattern LEAVES_NOTHING = Pattern.compile(
			"VarHandleOp|Variable(V2)?|.*HashTable.*|DisableCopyOnRead|Assert|CheckNumerics.*|TensorArray.*|Stack.*");

	/** The ops of TF 1 that write through a reference are not marked as stateful. */
	private static final Pattern WRITES_REFERENCE = Pattern.compile(
			"Assign.*|Scatter(Nd)?(Add|Sub|Mul|Div|Max|Min|Update)|(Sparse)?Apply.*|CountUpTo|LookupTable(Insert|Import)|Queue.*");

	private static final Pattern LOOPS = Pattern.compile("(Stateless)?While|(Ref)?NextIteration|For|ReduceDataset");

	private static final Pattern WAITS = Pattern.compile(
			"Queue(De|En)queue.*|Barrier.*|MutexLock|.*Unstage.*|.*Peek|Iterator.*|DatasetTo.*|Batch(Function)?|Unbatch|Reader.*|_?Recv");

	private static final Set<String> XLA_MARKS = Set.of("_XlaMustCompile", "_XlaCompile");

	public static Effects of(Program program) {
		List<NodeDef> nodes = program.reachableNodes().toList();
		List<String> types = nodes.stream()
			.filter(node -> !isPureXlaModule(node))
			.map(NodeDef::getOp)
			.distinct()
			.toList();
		Set<GraphKind> kinds = nodes.stream()
			.map(node -> node.containsAttr(IDLE_LOOP) ? GraphKind.WAITS : kind(node.getOp()))
			.collect(Collectors.toSet());
		return new Effects(types.stream().filter(Effects::writesState).findFirst(),

				kinds.stream().max(Comparator.naturalOrder()).orElse(GraphKind.STRAIGHT),
				kinds.contains(GraphKind.WAITS),
				nodes.stream().anyMatch(node -> node.getOp().startsWith("Xla") || isCompiled(node.getAttrMap())));
	}

	public static GraphKind kind(String op) {
		if (LOOPS.matcher(op).matches()) {
			return GraphKind.LOOPS;
		}
		return WAITS.matcher(op).matches() ? GraphKind.WAITS : GraphKind.STRAIGHT;
	}

	/** Tells whether the attributes of a call or a function hand it to XLA. */
	public static boolean isCompiled(Map<String, AttrValue> attributes) {
		return XLA_MARKS.stream()
			.anyMatch(mark -> attributes.getOrDefault(mark, AttrValue.getDefaultInstance()).getB());
	}

	static boolean onlyReads(String op) {
		return READS.matcher(op).matches() || READS_QUEUE.matcher(op).matches();
	}

	static boolean writesState(String op) {
		return WRITES_REFERENCE.matcher(op).matches() || (isStateful(op)
				&& Stream.of(CALLS, READS, LEAVES_NOTHING).noneMatch(harmless -> harmless.matcher(op).matches()));
	}

	private static boolean isStateful(String op) {
		OpDef definition = OpCatalog.find(op);
		return definition != null && definition.getIsStateful();
	}

	/**
	 * The op that holds a JAX program is always marked as stateful, but one with effects
	 * passes a token.
	 */
	private static boolean isPureXlaModule(NodeDef node) {
		return node.getOp().equals("XlaCallModule")
				&& !node.getAttrOrDefault("has_token_input_output", AttrValue.getDefaultInstance()).getB();
	}

}
