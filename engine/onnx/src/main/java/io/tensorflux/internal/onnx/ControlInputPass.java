package io.tensorflux.internal.onnx;

import java.util.List;
import java.util.Map;
import java.util.Set;

import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.optimize.WorkingGraph;

/**
 * Frees ops from waiting for each other, so that the other passes can replace them. The
 * graph changes no state, so an order matters only where a check protects a later op.
 */
final class ControlInputPass {

	private ControlInputPass() {
	}

	static void apply(WorkingGraph graph) {
		GraphBody data = graph.body()
			.mapNodes(op -> op.toBuilder().clearInput().addAllInput(GraphBody.dataInputs(op)).build());
		Set<String> runAnyway = GraphBody
			.byName(new GraphBody(data.inputs(), data.nodes(), data.outputs(), List.of(), Map.of()).pruned().nodes())
			.keySet();
		for (NodeDef op : graph.inRunningOrder()) {
			List<String> inputs = op.getInputList()
				.stream()
				.filter(input -> !input.startsWith("^") || !runAnyway.contains(GraphBody.producer(input)))
				.toList();
			graph.edit(op, free -> free.clearInput().addAllInput(inputs));
			GraphBody.controlInputs(op).forEach(awaited -> graph.targets.add(GraphBody.producer(awaited)));
			if (op.getOp().equals("Assert")) {
				// The saved graph repeats a call that fails, and writes the message.
				graph.edit(op,
						plain -> plain.clearInput()
							.addInput(op.getInput(0))
							.addInput(op.getInput(0))
							.addAllInput(inputs.stream().filter(input -> input.startsWith("^")).toList())
							.putAllAttr(Attrs.map("T", List.of(DataType.DT_BOOL))));
			}
		}
		graph.targets.removeAll(runAnyway);
		graph.prune();
	}

}
