package io.tensorflux.internal.onnxfile;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.onnx.proto.OnnxGraph;
import io.tensorflux.internal.onnx.proto.OnnxNode;

/**
 * Tells the weights of an ONNX graph from its other constants, in which NaN often marks
 * what is missing. A constant is a weight if a layer computes with it. In a graph that
 * never tests for NaN, so are an embedding and a vector of scales or offsets.
 */
final class OnnxWeights {

	private static final Set<String> LAYERS = OnnxMessages.ops("""
			MatMul Gemm Einsum Conv ConvTranspose LSTM GRU RNN PRelu DequantizeLinear
			BatchNormalization LayerNormalization GroupNormalization InstanceNormalization RMSNormalization
			""");

	private static final Set<String> ARITHMETIC = OnnxMessages.ops("Add Sub Mul Div");

	/** They hand a weight on to its layer in another type or shape. */
	private static final Set<String> CONVERSIONS = OnnxMessages
		.ops("Identity Cast CastLike Transpose Reshape Unsqueeze Squeeze");

	private OnnxWeights() {
	}

	/** Returns the name of a weight that holds NaN, and that an output depends on. */
	static Optional<String> firstWithNaN(OnnxGraph graph, Predicate<OnnxConstant> holdsNaN) {
		return firstWithNaN(graph, Map.of(), OnnxMessages.allNodes(graph).anyMatch(OnnxWeights::testsForNaN), holdsNaN);
	}

	private static Optional<String> firstWithNaN(OnnxGraph graph, Map<String, OnnxConstant> outer, boolean expectsNaN,
			Predicate<OnnxConstant> holdsNaN) {
		Map<String, OnnxConstant> constants = new HashMap<>(outer);
		graph.getInputList().forEach(input -> constants.remove(input.getName()));
		graph.getInitializerList().forEach(constant -> constants.put(constant.getName(), constant));
		for (OnnxNode node : nodesInUse(graph)) {
			OnnxConstant converted = constants.get(OnnxMessages.input(node, 0));
			if (node.getOpType().equals("Constant")) {
				node.getOutputList()
					.forEach(name -> constants.put(name, OnnxMessages.value(node).toBuilder().setName(name).build()));
			}
			else if (converted != null && CONVERSIONS.contains(node.getOpType())) {
				node.getOutputList().forEach(name -> constants.put(name, converted));
			}
			Optional<String> found = node.getInputList()
				.stream()
				.flatMap(input -> Stream.ofNullable(constants.get(input)))
				.filter(constant -> isWeightOf(node, constant.getDimsCount(), expectsNaN) && holdsNaN.test(constant))
				.map(OnnxConstant::getName)
				.findFirst()
				.or(() -> OnnxMessages.subgraphs(node)
					.flatMap(inner -> firstWithNaN(inner, constants, expectsNaN, holdsNaN).stream())
					.findFirst());
			if (found.isPresent()) {
				return found;
			}
		}
		return Optional.empty();
	}

	/** ONNX lists each op after those that it reads from. */
	private static Deque<OnnxNode> nodesInUse(OnnxGraph graph) {
		Set<String> needed = new HashSet<>();
		graph.getOutputList().forEach(output -> needed.add(output.getName()));
		Deque<OnnxNode> nodes = new ArrayDeque<>();
		for (int i = graph.getNodeCount() - 1; i >= 0; i--) {
			OnnxNode node = graph.getNode(i);
			if (node.getOutputList().stream().anyMatch(name -> !name.isEmpty() && needed.contains(name))) {
				nodes.addFirst(node);
				needed.addAll(node.getInputList());
				OnnxMessages.subgraphs(node)
					.flatMap(OnnxMessages::allNodes)
					.forEach(inner -> needed.addAll(inner.getInputList()));
			}
		}
		return nodes;
	}

	private static boolean isWeightOf(OnnxNode user, int rank, boolean expectsNaN) {
		String op = user.getOpType();
		return LAYERS.contains(op)
				|| (!expectsNaN && (op.equals("Gather") ? rank > 1 : rank > 0 && ARITHMETIC.contains(op)));
	}

	/** An imputer and a tree have ways of their own for a missing value. */
	private static boolean testsForNaN(OnnxNode node) {
		String op = node.getOpType();
		return op.equals("IsNaN") || op.equals("Imputer") || op.startsWith("TreeEnsemble")
				|| (op.equals("Equal") && OnnxMessages.input(node, 0).equals(OnnxMessages.input(node, 1)));
	}

}
