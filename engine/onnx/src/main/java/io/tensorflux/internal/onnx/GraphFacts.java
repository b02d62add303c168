package io.tensorflux.internal.onnx;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.optimize.FusedBounds;
import io.tensorflux.internal.optimize.WorkingGraph;

/** What the rules need to know about an op's place in the whole graph. */
final class GraphFacts {

	final WorkingGraph graph;

	final SizeValues sizes;

	private final Set<String> decidedByShapes = new HashSet<>();

	/** The ops whose results reach an answer without being summed with others. */
	private final Set<String> shown = new HashSet<>();

	GraphFacts(WorkingGraph graph) {
		this.graph = graph;
		this.sizes = new SizeValues(graph);
		List<NodeDef> ops = graph.inRunningOrder();
		for (NodeDef op : ops) {
			if (graph.constant(WorkingGraph.output(op)).isPresent() || op.getOp().matches("Shape|Size")
					|| (!graph.isSource(op) && GraphBody.dataInputs(op).stream().allMatch(this::dependsOnlyOnShapes))) {
				this.decidedByShapes.add(op.getName());
			}
		}
		graph.outputs.forEach(output -> this.shown.add(GraphBody.producer(output)));
		for (int i = ops.size() - 1; i >= 0; i--) {
			NodeDef op = ops.get(i);
			boolean hidesInputs = OpTrait.PRODUCT.matches(op) || this.decidedByShapes.contains(op.getName())
					|| FusedBounds.of(op).filter(bounds -> bounds.gain() == 0).isPresent();
			if (this.shown.contains(op.getName()) && !hidesInputs) {
				GraphBody.dataInputs(op).forEach(input -> this.shown.add(GraphBody.producer(input)));
			}
		}
	}

	/** Tells whether no value of an argument has a part in a tensor. */
	boolean dependsOnlyOnShapes(String tensor) {
		return this.decidedByShapes.contains(GraphBody.producer(tensor));
	}

	/**
	 * Tells whether an op's results only go into the sums of later layers. There, an
	 * error of 1e-7 in a tiny value is lost in the rounding of the larger terms.
	 */
	boolean isOnlySummed(NodeDef op) {
		return !this.shown.contains(op.getName());
	}

}
