package io.tensorflux.spi.graph;

import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.tensorflow.proto.OpDef;

import io.tensorflux.FunctionGraph;
import io.tensorflux.GraphNode;
import io.tensorflux.internal.capi.OpCatalog;

/** Knows which ops change state or draw random numbers. */
public final class StateWriters {

	/** Ops that TensorFlow calls stateful, but that leave nothing behind. */
	private static final Pattern HARMLESS = Pattern.compile(
			"VarHandleOp|Variable(V2)?|ReadVariableOp|ResourceGather(Nd)?|VariableShape|VarIsInitializedOp|.*HashTable.*|LookupTable(Find|Size|Export).*"
					+ "|If|While|Case|StatefulPartitionedCall|Assert|CheckNumerics.*|TensorArray.*|Stack.*");

	private static final Pattern REFERENCE_WRITES = Pattern.compile(
			"Assign.*|Scatter(Nd)?(Add|Sub|Mul|Div|Max|Min|Update)|(Sparse)?Apply.*|CountUpTo|LookupTable(Insert|Import)|Queue.*");

	private StateWriters() {
	}

	/** Returns the type of the graph's first op that does. */
	public static Optional<String> first(FunctionGraph graph) {
		return first(graph.operations().stream().map(GraphNode::type));
	}

	/** Returns the first of these op types that does. */
	public static Optional<String> first(Stream<String> types) {
		return types.distinct().filter(type -> {
			OpDef definition = OpCatalog.find(type);
			return (definition != null && definition.getIsStateful() && !HARMLESS.matcher(type).matches())
					|| REFERENCE_WRITES.matcher(type).matches();
		}).findFirst();
	}

}
