package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.Optional;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;

/**
 * Finds where a graph adds or subtracts a large constant, as one does that centres
 * timestamps or prices. Real inputs lie close to that constant, so the difference keeps
 * only their last bits. Folding and freezing both change the order of the arithmetic
 * around it, and no made-up input comes close enough to show the harm.
 */
final class LargeOffsets {

	/** Up to this, the rounding of an offset is below 1e-4 of a result near one. */
	static final double LIMIT = 256;

	private LargeOffsets() {
	}

	/** Returns the name of the first such op. */
	static Optional<String> find(WorkingGraph graph) {
		return graph.inRunningOrder()
			.stream()
			.filter(node -> OpTrait.SHIFTS.matches(node) && WorkingGraph.isFloat(node))
			.filter(node -> GraphBody.dataInputs(node)
				.stream()
				.flatMap(input -> graph.literal(input).stream())
				.flatMapToDouble(offsets -> Arrays.stream(offsets.toDoubleArray()))
				.anyMatch(offset -> Math.abs(offset) > LIMIT))
			.map(NodeDef::getName)
			.findFirst();
	}

}
