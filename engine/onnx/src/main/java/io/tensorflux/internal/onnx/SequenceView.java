package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.Optional;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.optimize.WorkingGraph;

/**
 * A tensor of rows, steps and columns, as one of the four ways to lay a sequence out.
 *
 * @param hasStepsFirst whether the steps are the first axis, and not the second
 * @param isReversed whether they are in the opposite order to the sequence's
 */
record SequenceView(String tensor, boolean hasStepsFirst, boolean isReversed) {

	/** Goes back through the ops that only lay the sequence out. */
	SequenceView origin(WorkingGraph graph) {
		NodeDef op = graph.node(this.tensor);
		return across(graph, op).map(before -> before.at(op.getInput(0)).origin(graph)).orElse(this);
	}

	/** Returns the layout on the other side of an op, if it changes no more than that. */
	Optional<SequenceView> across(WorkingGraph graph, NodeDef op) {
		if (!op.getOp().matches("Transpose|ReverseV2") || graph.shape(op.getInput(0)).numDimensions() != 3) {
			return Optional.empty();
		}
		boolean swaps = op.getOp().equals("Transpose");
		long[] expected = swaps ? new long[] { 1, 0, 2 } : new long[] { stepAxis() };
		return graph.literal(op.getInput(1))
			.filter(axes -> Arrays.equals(axes.cast(DType.INT64).toLongArray(), expected))
			.map(axes -> new SequenceView(this.tensor, this.hasStepsFirst != swaps, this.isReversed == swaps));
	}

	SequenceView at(String other) {
		return new SequenceView(other, this.hasStepsFirst, this.isReversed);
	}

	int stepAxis() {
		return this.hasStepsFirst ? 0 : 1;
	}

	/** Returns the sequence in that layout. The ops that it adds get that name. */
	String layOut(WorkingGraph graph, String name, boolean stepsFirst, boolean reversed) {
		String result = this.tensor;
		DataType type = graph.type(result);
		Shape shape = graph.shape(result);
		if (stepsFirst != this.hasStepsFirst) {
			result = graph.add(name, "Transpose", Attrs.map("T", type, "Tperm", DataType.DT_INT32),
					Shape.of(shape.get(1), shape.get(0), shape.get(2)), result,
					graph.add(name, Tensor.of(new int[] { 1, 0, 2 })));
		}
		if (reversed != this.isReversed) {
			result = graph.add(name, "ReverseV2", Attrs.map("T", type, "Tidx", DataType.DT_INT32), graph.shape(result),
					result, graph.add(name, Tensor.of(new int[] { stepsFirst ? 0 : 1 })));
		}
		return result;
	}

}
