package io.tensorflux.internal.model;

import java.util.List;
import java.util.Optional;

import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;

/**
 * Finds the op behind a signature without outputs, which is called for its effects, such
 * as resetting a variable.
 */
final class SignatureEffects {

	private SignatureEffects() {
	}

	/**
	 * Only the tree of Python's objects tells which call such a signature stands for. TF
	 * 1 saves no tree, and its signatures do nothing without outputs.
	 */
	static Optional<String> call(MetaGraphDef definition, String signature) {
		// Signatures may share a function, but each has placeholders of its own.
		List<String> feeds = TensorBinding
			.tensorNames(definition.getSignatureDefOrThrow(signature).getInputsMap().values())
			.stream()
			.map(GraphBody::producer)
			.toList();
		List<NodeDef> nodes = definition.getGraphDef().getNodeList();
		return SavedModelFile.pythonObject(definition, "signatures", signature)
			.map(object -> object.getBareConcreteFunction().getConcreteFunctionName())
			.map(function -> nodes.stream()
				.filter(node -> node.getOp().equals(function)
						|| (node.containsAttr("f") && Attrs.functions(node.getAttrOrThrow("f")).contains(function)))
				.filter(node -> node.getInputList().stream().map(GraphBody::producer).toList().containsAll(feeds))
				.map(NodeDef::getName)
				.findFirst()
				.orElseThrow(() -> new UnsupportedSignatureException(
						"It has no outputs, and the graph has no call of its function.",
						"Export it with a result, such as a constant.")));
	}

}
