package io.tensorflux.internal.onnxfile;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.onnx.proto.OnnxAttribute;
import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.onnx.proto.OnnxGraph;
import io.tensorflux.internal.onnx.proto.OnnxLocalFunction;
import io.tensorflux.internal.onnx.proto.OnnxModel;
import io.tensorflux.internal.onnx.proto.OnnxNode;
import io.tensorflux.internal.onnx.proto.OnnxOpset;
import io.tensorflux.internal.onnx.proto.OnnxValueInfo;

/**
 * Spells out the calls of the functions that an ONNX file defines, so that the guards and
 * the proof see each op with its own types and attributes.
 */
final class LocalFunctions {

	private static final int MAX_DEPTH = 64;

	private static final int MAX_CALLS = 200_000;

	private final Map<List<String>, OnnxLocalFunction> functions = new HashMap<>();

	private int calls;

	private LocalFunctions(OnnxModel model) {
		model.getFunctionsList()
			.forEach(function -> this.functions
				.put(List.of(function.getDomain(), function.getName(), function.getOverload()), function));
	}

	static OnnxModel inline(OnnxModel model) {
		if (model.getFunctionsCount() == 0) {
			return model;
		}
		Map<String, OnnxOpset> opsets = new LinkedHashMap<>();
		Stream
			.concat(model.getOpsetImportList().stream(),
					model.getFunctionsList().stream().flatMap(function -> function.getOpsetImportList().stream()))
			.forEach(opset -> opsets.putIfAbsent(OnnxMessages.isStandard(opset.getDomain()) ? "" : opset.getDomain(),
					opset));
		return model.toBuilder()
			.clearFunctions()
			.clearOpsetImport()
			.addAllOpsetImport(opsets.values())
			.setGraph(new LocalFunctions(model).inline(model.getGraph(), 0))
			.build();
	}

	private OnnxGraph inline(OnnxGraph root, int depth) {
		return OnnxMessages.replace(root, OnnxGraph.class, graph -> {
			OnnxGraph.Builder result = graph.toBuilder().clearNode();
			for (OnnxNode node : graph.getNodeList()) {
				OnnxLocalFunction called = this.functions
					.get(List.of(node.getDomain(), node.getOpType(), node.getOverload()));
				result.addAllNode((called != null) ? body(node, called, depth) : List.of(node));
			}
			return result.build();
		});
	}

	private List<OnnxNode> body(OnnxNode call, OnnxLocalFunction function, int depth) {
		if (depth > MAX_DEPTH || ++this.calls > MAX_CALLS) {
			throw new TfException(StatusCode.INVALID_ARGUMENT,
					"Its function " + function.getName() + " calls itself, or is called too often.",
					"Export it again.");
		}
		String prefix = (call.getName().isEmpty() ? function.getName() : call.getName()) + "~" + this.calls + "/";
		UnaryOperator<String> rename = name -> function.getInputList().contains(name)
				? OnnxMessages.input(call, function.getInputList().indexOf(name))
				: (name.isEmpty() ? "" : prefix + name);
		OnnxGraph body = OnnxGraph.newBuilder().addAllNode(function.getNodeList()).build();
		body = OnnxMessages.replace(body, OnnxValueInfo.class,
				value -> value.toBuilder().setName(rename.apply(value.getName())).build());
		body = OnnxMessages.replace(body, OnnxConstant.class,
				value -> value.toBuilder().setName(rename.apply(value.getName())).build());
		OnnxGraph.Builder renamed = OnnxMessages
			.replace(body, OnnxNode.class,
					node -> node.toBuilder()
						.setName(node.getName().isEmpty() ? "" : prefix + node.getName())
						.clearInput()
						.addAllInput(node.getInputList().stream().map(rename).toList())
						.clearOutput()
						.addAllOutput(node.getOutputList().stream().map(rename).toList())
						.clearAttribute()
						.addAllAttribute(node.getAttributeList()
							.stream()
							.flatMap(attribute -> bind(attribute, call, function).stream())
							.toList())
						.build())
			.toBuilder();
		for (int i = 0; i < Math.min(call.getOutputCount(), function.getOutputCount()); i++) {
			if (!call.getOutput(i).isEmpty()) {
				renamed.addNodeBuilder()
					.setOpType("Identity")
					.addInput(rename.apply(function.getOutput(i)))
					.addOutput(call.getOutput(i));
			}
		}
		return inline(renamed.build(), depth + 1).getNodeList();
	}

	/** An attribute that neither the call nor a default gives is left out. */
	private static Optional<OnnxAttribute> bind(OnnxAttribute attribute, OnnxNode call, OnnxLocalFunction function) {
		return attribute.getRefAttrName().isEmpty() ? Optional.of(attribute)
				: Stream.concat(call.getAttributeList().stream(), function.getAttributeProtoList().stream())
					.filter(given -> given.getName().equals(attribute.getRefAttrName()))
					.findFirst()
					.map(given -> given.toBuilder().setName(attribute.getName()).build());
	}

}
