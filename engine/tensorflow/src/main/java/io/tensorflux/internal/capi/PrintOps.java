package io.tensorflux.internal.capi;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.support.ErrorText;

/**
 * Silences TensorFlow 1's {@code Print} in the graphs that TensorFlow is handed. It
 * writes callers' values straight to standard error, where {@link TensorFlowLog} cannot
 * take them as it does those of {@code tf.print}.
 */
final class PrintOps {

	private PrintOps() {
	}

	static GraphDef silence(GraphDef graph) {
		GraphDef.Builder changed = graph.toBuilder();
		for (int i = 0; i < graph.getNodeCount(); i++) {
			changed.setNode(i, silence(graph.getNode(i)));
		}
		for (int i = 0; i < graph.getLibrary().getFunctionCount(); i++) {
			changed.getLibraryBuilder().setFunction(i, silence(graph.getLibrary().getFunction(i)));
		}
		return changed.build();
	}

	static FunctionDef silence(FunctionDef function) {
		return function.toBuilder()
			.clearNodeDef()
			.addAllNodeDef(function.getNodeDefList().stream().map(PrintOps::silence).toList())
			.build();
	}

	private static NodeDef silence(NodeDef node) {
		return (node.getOp().equals("Print") && !ErrorText.logsValues())
				? node.toBuilder().putAttr("first_n", AttrValue.newBuilder().setI(0).build()).build() : node;
	}

}
