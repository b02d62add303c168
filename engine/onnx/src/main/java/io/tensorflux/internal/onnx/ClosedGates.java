package io.tensorflux.internal.onnx;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.onnx.RecurrentCell.Kind;
import io.tensorflux.internal.optimize.WorkingGraph;

/**
 * Leaves a call to the saved graph if large inputs have closed all the gates of a row.
 * The sigmoid inside ONNX Runtime's recurrent ops is exact only to 1e-7, so the little
 * that such gates let through has no right digits. A state that is small because the
 * inputs are small has passed open gates, and is right.
 */
final class ClosedGates {

	/** A state that is this long is right whatever the inputs were. */
	private static final float SAFE_LENGTH = 0.25f;

	/** Below that, it must be this share of its row's largest input. */
	private static final float SHARE_OF_INPUT = 1f / 256;

	/** After these ops, an error of 1e-7 is no more than their own rounding. */
	private static final Set<String> ROUNDING = Set.of("BiasAdd", "Softmax", "Sigmoid", RecurrentLayer.OP);

	private ClosedGates() {
	}

	/**
	 * Adds the check, where an answer could show the error.
	 * @param states the last state of each direction and row
	 * @param lengths the steps that count in each row, or empty if all do
	 */
	static void guard(OpTranslation op, RecurrentLayer layer, String states, String lengths) {
		if (layer.kind() == Kind.RNN || !reachesAnOutput(op.facts.graph, op.node)) {
			return;
		}
		Map<String, Integer> dropAxes = Map.of("keepdims", 0);
		String sizes = op.op("ReduceL2", states, new long[] { 2 }, dropAxes);
		if (!lengths.isEmpty()) {
			sizes = op.op("Where", op.op("Greater", lengths, Tensor.scalar(0)), sizes, SAFE_LENGTH);
		}
		String largestInputs = op.op("ReduceMax", op.op("Abs", op.in(0)), new long[] { 1, 2 }, dropAxes);
		String needed = op.op("Min", op.op("Mul", largestInputs, SHARE_OF_INPUT), SAFE_LENGTH);
		op.require(op.op("GreaterOrEqual", op.op("ReduceMin", op.op("Sub", sizes, needed), dropAxes), 0f));
	}

	private static boolean reachesAnOutput(WorkingGraph graph, NodeDef layer) {
		List<String> answers = graph.outputs.stream().map(GraphBody::producer).toList();
		Set<String> reached = new HashSet<>(Set.of(layer.getName()));
		Deque<String> pending = new ArrayDeque<>(reached);
		while (!pending.isEmpty()) {
			graph.readers(pending.pop())
				.stream()
				.filter(reader -> !hidesTheError(graph, graph.node(reader)) && reached.add(reader))
				.forEach(pending::add);
		}
		return answers.stream().anyMatch(reached::contains);
	}

	private static boolean hidesTheError(WorkingGraph graph, NodeDef node) {
		return ROUNDING.contains(node.getOp()) || (node.getOp().equals("AddV2")
				&& GraphBody.dataInputs(node).stream().anyMatch(input -> graph.constant(input).isPresent()));
	}

}
