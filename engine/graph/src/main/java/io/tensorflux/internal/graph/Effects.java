package io.tensorflux.internal.graph;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NodeDef;

/**
 * What a program does besides computing its outputs.
 *
 * @param stateWriter the type of an op that changes state or is random, if any does
 * @param kind how long it can keep its caller waiting
 * @param mayWait whether an op waits, even if another loops
 * @param usesXla whether XLA compiles a part of it
 */
public record Effects(Optional<String> stateWriter, GraphKind kind, boolean mayWait, boolean usesXla) {

	/** Marks a loop of ours that sleeps between rounds, and so holds no thread. */
	public static final String IDLE_LOOP = "_tensorflux_idle";

	public static Effects of(Program program) {
		List<NodeDef> nodes = program.reachableNodes().toList();
		Stream<String> types = nodes.stream().filter(node -> !isPureXlaModule(node)).map(NodeDef::getOp).distinct();
		Set<GraphKind> kinds = nodes.stream()
			.map(node -> node.containsAttr(IDLE_LOOP) ? GraphKind.WAITS : kind(node.getOp()))
			.collect(Collectors.toSet());
		return new Effects(types.filter(Effects::writesState).findFirst(),
				kinds.stream().max(Comparator.naturalOrder()).orElse(GraphKind.STRAIGHT),
				kinds.contains(GraphKind.WAITS),
				nodes.stream().anyMatch(node -> node.getOp().startsWith("Xla") || isCompiled(node.getAttrMap())));
	}

	public static GraphKind kind(String op) {
		if (OpTrait.REPEATS.includes(op)) {
			return GraphKind.LOOPS;
		}
		return OpTrait.WAITS.includes(op) ? GraphKind.WAITS : GraphKind.STRAIGHT;
	}

	/** Tells whether the attributes of a call or a function hand it to XLA. */
	public static boolean isCompiled(Map<String, AttrValue> attributes) {
		return Stream.of("_XlaMustCompile", "_XlaCompile")
			.anyMatch(mark -> attributes.getOrDefault(mark, AttrValue.getDefaultInstance()).getB());
	}

	/** Tells whether an op, its functions aside, changes state or is random. */
	public static boolean writesState(String op) {
		return OpTrait.WRITES_REFERENCE.includes(op)
				|| (OpCatalog.definition(op).getIsStateful() && !OpTrait.HARMLESS.includes(op));
	}

	/** A JAX module is always marked stateful, but has effects only with a token. */
	private static boolean isPureXlaModule(NodeDef node) {
		return node.getOp().equals("XlaCallModule") && !Attrs.get(node, "has_token_input_output").getB();
	}

}
