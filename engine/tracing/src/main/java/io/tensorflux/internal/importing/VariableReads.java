package io.tensorflux.internal.importing;

import java.util.List;
import java.util.Optional;

import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.trace.BodyInput;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;

/**
 * Imports the ops that read a variable, where a constant stands for it or its shape is
 * all that they want.
 */
final class VariableReads {

	private VariableReads() {
	}

	/** Returns the op's outputs, or nothing if it must be recorded as it is. */
	static Optional<List<Output<?>>> apply(Ops tf, NodeDef node, String name, List<Output<?>> inputs) {
		if (inputs.isEmpty()) {
			return Optional.empty();
		}
		Output<?> variable = inputs.get(0);
		boolean constant = variable.dataType() != DataType.DT_RESOURCE;
		if (node.getOp().equals("VariableShape")) {
			Shape shape = constant ? RecordedOp.shapeOf(variable) : BodyInput.variableShape(variable);
			DType type = DType.find(OpCatalog.outputTypes(node).get(0)).orElseThrow();
			return shape.hasUnknownDimension() ? Optional.empty()
					: Optional.of(List.of(Recorder.constant(tf, Tensor.of(shape.asArray()).cast(type))));
		}
		if (!constant) {
			return Optional.empty();
		}
		int batchDims = (int) Attrs.get(node, "batch_dims").getI();
		return Optional.<List<Output<?>>>ofNullable(switch (node.getOp()) {
			case "ReadVariableOp" -> List.of(variable);
			case "ResourceGather" -> OpRequest.named(tf, "GatherV2", name)
				.inputs(variable, inputs.get(1), tf.constant(batchDims))
				.attr("batch_dims", batchDims)
				.build()
				.outputs();
			case "ResourceGatherNd" ->
				OpRequest.named(tf, "GatherNd", name).inputs(variable, inputs.get(1)).build().outputs();
			case "VarIsInitializedOp" -> List.of(tf.constant(true).asOutput());
			case "DisableCopyOnRead" -> List.of();
			default -> null;
		});
	}

}
