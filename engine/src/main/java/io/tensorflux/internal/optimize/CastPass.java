package io.tensorflux.internal.optimize;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.capi.ScratchGraph;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;

/**
 * Keeps values in bfloat16 from one layer to the next. {@link LayerPass} casts before and
 * after each layer. This moves those casts past the simple ops between layers, until they
 * meet and cancel.
 */
final class CastPass {

	/**
	 * The ops that lose little in bfloat16. A mean is summed in float32 inside its
	 * kernel. Norms and softmax stay in float32.
	 */
	private static final Set<String> SIMPLE = Set.of("AddV2", "Add", "Mul", "Relu", "Relu6", "Sigmoid", "_MklSwish",
			"MaxPool", "Pad", "Reshape", "Shape", "Squeeze", "Mean", "Transpose", "ConcatV2", "_MklEinsum",
			"_MklBatchMatMulV2");

	private CastPass() {
	}

	/** Returns the tensor in another type. */
	static String cast(WorkingGraph graph, String tensor, DataType from, DataType to) {
		return (from == to) ? tensor : graph.add(GraphBody.producer(tensor) + "/cast", "Cast",
				Attrs.map("SrcT", from, "DstT", to), graph.shape(tensor), tensor);
	}

	static void apply(WorkingGraph graph) {
		graph.forEach(SIMPLE, node -> {
			if (WorkingGraph.isFloat(node)) {
				moveCastsPast(graph, node);
			}
		});
		graph.forEach(Set.of("Cast"), cast -> {
			if (cast.getAttrOrThrow("DstT").getType() == DataType.DT_BFLOAT16) {
				beforeWidening(graph, cast.getInput(0)).ifPresent(narrow -> graph.replace(cast, narrow));
			}
		});
	}

	private static void moveCastsPast(WorkingGraph graph, NodeDef node) {
		String[] inputs = node.getInputList().toArray(String[]::new);
		for (int i = 0; i < inputs.length; i++) {
			Optional<String> narrow = beforeWidening(graph, inputs[i]);
			if (narrow.isEmpty() && isFloat(graph, inputs[i])) {
				return;
			}
			inputs[i] = narrow.orElse(inputs[i]);
		}
		Map<String, AttrValue> attributes = new TreeMap<>(node.getAttrMap());
		attributes.put("T", Attrs.of(DataType.DT_BFLOAT16));
		String result = graph.add(node.getName() + "/bfloat16", node.getOp(), attributes,
				graph.shape(WorkingGraph.output(node)), inputs);
		graph.replace(node,
				node.getOp().equals("Shape") ? result : cast(graph, result, DataType.DT_BFLOAT16, DataType.DT_FLOAT));
	}

	private static boolean isFloat(WorkingGraph graph, String tensor) {
		return graph.constant(tensor)
			.map(Constant::type)
			.orElseGet(() -> FunctionDefs.outputTypes(graph.producer(tensor))
				.get(ScratchGraph.Port.parse(tensor).index())) == DataType.DT_FLOAT;
	}

	/** Returns the bfloat16 tensor that this float32 one was cast from, if it was. */
	private static Optional<String> beforeWidening(WorkingGraph graph, String tensor) {
		NodeDef cast = graph.producer(tensor);
		boolean widens = cast.getOp().equals("Cast") && graph.isFree(cast)
				&& cast.getAttrOrThrow("SrcT").getType() == DataType.DT_BFLOAT16
				&& cast.getAttrOrThrow("DstT").getType() == DataType.DT_FLOAT;
		return widens ? Optional.of(cast.getInput(0)) : Optional.empty();
	}

}
