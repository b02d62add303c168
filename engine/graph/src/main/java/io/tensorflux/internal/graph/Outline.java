package io.tensorflux.internal.graph;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.TensorSpec;
import io.tensorflux.internal.graph.InspectedNode.InspectedOutput;
import io.tensorflux.spi.OutlinedGraph.OutlinedOp;
import io.tensorflux.support.Shapes;

/**
 * The ops of a graph that compute something, and how they feed each other. Plain calls
 * are looked through, and constants, variables and other plumbing are left out.
 */
final class Outline {

	private static final Set<String> PLUMBING = Set.of("Const", "NoOp", "Identity", "ReadVariableOp");

	private final Map<InspectedNode, InspectedNode.Frame> called = new HashMap<>();

	private Outline() {
	}

	/** Returns the ops that are shown, and then one entry for each output. */
	static List<OutlinedOp> of(InspectedGraph graph) {
		List<InspectedNode> nodes = graph.operations().stream().map(InspectedNode.class::cast).toList();
		Outline outline = new Outline();
		nodes.forEach(node -> Optional.ofNullable(node.frame.caller())
			.ifPresent(caller -> outline.called.put(caller, node.frame)));
		List<OutlinedOp> shown = new ArrayList<>();
		nodes.stream()
			.filter(Outline::isShown)
			.forEach(node -> shown.add(new OutlinedOp(node.name(), node.type(),
					node.values.isEmpty() ? "" : Shapes.text(node.values.get(0).dataType(), node.values.get(0).shape()),
					outline.shown(node.sources()))));
		List<TensorSpec> outputs = graph.outputs;
		for (int i = 0; i < outputs.size(); i++) {
			TensorSpec output = outputs.get(i);
			// Only a dataset has no element type.
			DType type = output.type();
			shown.add(new OutlinedOp(":" + output.name(), "Output",
					(type != null) ? Shapes.text(type.dataType(), output.shape()) : "dataset",
					outline.shown(result(nodes.get(0).frame, i))));
		}
		return shown;
	}

	private static boolean isShown(InspectedNode node) {
		boolean argument = node.frame.body().inputs().contains(node.nodeDef().getName());
		if (argument) {
			return node.frame.caller() == null && node.values.get(0).dataType() != DataType.DT_RESOURCE;
		}
		return !PLUMBING.contains(node.type()) && !OpTrait.CALL.includes(node.type())
				&& !OpTrait.HOLDS_STATE.includes(node.type());
	}

	private static List<InspectedOutput> result(InspectedNode.Frame frame, int index) {
		return frame.body().outputs().stream().skip(index).limit(1).map(frame::value).toList();
	}

	/** Follows values back to the nearest ops that are shown. */
	private Set<String> shown(List<InspectedOutput> values) {
		Set<String> found = new LinkedHashSet<>();
		Deque<InspectedOutput> pending = new ArrayDeque<>(values);
		while (!pending.isEmpty()) {
			InspectedOutput value = pending.pop();
			InspectedNode node = value.operation();
			InspectedNode caller = node.frame.caller();
			int argument = node.frame.body().inputs().indexOf(node.nodeDef().getName());
			if (isShown(node)) {
				found.add(node.name());
			}
			else if (caller != null && argument >= 0 && OpTrait.CALL.includes(caller.type())) {
				caller.sources().stream().skip(argument).limit(1).forEach(pending::add);
			}
			else if (caller != null && argument >= 0) {
				found.add(caller.name());
			}
			else {
				pending.addAll(
						this.called.containsKey(node) ? result(this.called.get(node), value.index()) : node.sources());
			}
		}
		return found;
	}

}
