package io.tensorflux.internal.onnx;

import java.util.Set;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.optimize.WorkingGraph;

/**
 * Keras 3 counts a negative id from the end of its embedding, with three ops before the
 * lookup. ONNX's lookup does just that by itself. If the lookup stays on TensorFlow after
 * all, such an id fails there, and the saved graph answers.
 */
final class NegativeIndexPass {

	private static final String MARK = "_tensorflux_counts_from_end";

	private NegativeIndexPass() {
	}

	static void apply(WorkingGraph graph) {
		graph.rewriteEach(Set.of("GatherV2"), gather -> {
			Shape table = graph.shape(gather.getInput(0));
			NodeDef choice = graph.node(gather.getInput(1));
			if (choice.getOp().equals("SelectV2") && isScalar(graph, gather.getInput(2), 0) && table.numDimensions() > 0
					&& table.get(0) > 0) {
				String ids = choice.getInput(2);
				if (combines(graph, choice.getInput(0), "Less", ids, 0)
						&& combines(graph, choice.getInput(1), "AddV2", ids, table.get(0))) {
					graph.edit(gather, plain -> plain.setInput(1, ids).putAttr(MARK, Attrs.of(true)));
				}
			}
		});
	}

	/** Tells whether a lookup may count a negative index from the end. */
	static boolean countsFromEnd(NodeDef gather) {
		return gather.containsAttr(MARK);
	}

	private static boolean combines(WorkingGraph graph, String tensor, String type, String ids, long number) {
		NodeDef op = graph.node(tensor);
		return op.getOp().equals(type) && op.getInput(0).equals(ids) && isScalar(graph, op.getInput(1), number);
	}

	private static boolean isScalar(WorkingGraph graph, String tensor, long number) {
		return graph.literal(tensor)
			.filter(value -> value.rank() == 0 && value.cast(DType.INT64).toLong() == number)
			.isPresent();
	}

}
