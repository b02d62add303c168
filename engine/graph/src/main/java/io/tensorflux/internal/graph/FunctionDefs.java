package io.tensorflux.internal.graph;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.TensorShapeProto;

import io.tensorflux.internal.support.Shapes;

/**
 * Converts between {@link GraphBody} and TensorFlow's {@link FunctionDef}, which names
 * tensors differently.
 */
public final class FunctionDefs {

	private static final AtomicLong NEXT_ID = new AtomicLong();

	private FunctionDefs() {
	}

	/** Returns a new function name. TensorFlow caches by name, so none may be reused. */
	public static String freshName(String hint) {
		return "tensorflux_" + NEXT_ID.incrementAndGet() + "_" + hint.replaceAll("\\W", "_");
	}

	/** Reads a graph's functions. */
	public static Map<String, GraphBody> library(GraphDef graph) {
		List<FunctionDef> functions = graph.getLibrary().getFunctionList();
		Map<String, OpDef> signatures = new HashMap<>();
		functions
			.forEach(function -> signatures.putIfAbsent(function.getSignature().getName(), function.getSignature()));
		Map<String, GraphBody> library = new HashMap<>();
		functions.forEach(function -> library.put(function.getSignature().getName(), read(function, signatures)));
		return library;
	}

	/** Writes a function, with the shapes of its arguments if those can be trusted. */
	public static FunctionDef write(String name, GraphBody body, boolean shapes) {
		return write(name, body, shapes, false);
	}

	/**
	 * Writes a function for a SavedModel. As in Python's, each op keeps the shapes of its
	 * outputs, which the passes need once the model is loaded again.
	 */
	public static FunctionDef writeForExport(String name, GraphBody body, boolean shapes) {
		return write(name, body, shapes, true);
	}

	private static FunctionDef write(String name, GraphBody body, boolean shapes, boolean outputShapes) {
		Map<String, NodeDef> nodes = GraphBody.byName(body.nodes());
		FunctionDef.Builder function = FunctionDef.newBuilder().putAllAttr(body.attributes());
		OpDef.Builder signature = function.getSignatureBuilder().setName(name);
		Map<String, String> arguments = new HashMap<>();
		for (String input : body.inputs()) {
			NodeDef placeholder = GraphBody.find(nodes, input);
			DataType type = placeholder.getAttrOrThrow("dtype").getType();
			if (shapes && type != DataType.DT_RESOURCE) {
				AttrValue shape = placeholder.getAttrOrThrow(GraphBody.SHAPES);
				function.putArgAttr(signature.getInputArgCount(),
						FunctionDef.ArgAttrs.newBuilder().putAttr(GraphBody.SHAPES, shape).build());
			}
			arguments.put(input, "tensorflux_in_" + signature.getInputArgCount());
			signature.addInputArgBuilder().setName(arguments.get(input)).setType(type);
		}
		Map<String, List<String>> outputNames = new HashMap<>();
		UnaryOperator<String> rename = input -> {
			String producer = GraphBody.producer(input);
			if (input.startsWith("^")) {
				return "^" + arguments.getOrDefault(producer, producer);
			}
			return arguments.containsKey(producer) ? arguments.get(producer)
					: producer + ":"
							+ outputNames
								.computeIfAbsent(producer, key -> outputNames(GraphBody.find(nodes, key), Map.of()))
								.get(Port.parse(input).index());
		};
		for (NodeDef node : body.nodes()) {
			if (!arguments.containsKey(node.getName())) {
				NodeDef.Builder written = GraphBody.withInputs(node, rename).toBuilder();
				// Python refuses an op that lists too few shapes. A traced loop does, as
				// it has none for the values that it captures.
				boolean keepsShapes = outputShapes
						&& Attrs.get(node, GraphBody.SHAPES).getList().getShapeCount() == OpCatalog.outputTypes(node)
							.size();
				function.addNodeDef(keepsShapes ? written : written.removeAttr(GraphBody.SHAPES));
				signature
					.setIsStateful(signature.getIsStateful() || OpCatalog.definition(node.getOp()).getIsStateful());
			}
		}
		for (String output : body.outputs()) {
			String result = "tensorflux_out_" + signature.getOutputArgCount();
			signature.addOutputArgBuilder().setName(result).setType(GraphBody.typeOf(nodes, output));
			function.putRet(result, rename.apply(output));
		}
		for (String target : body.targets()) {
			String result = "tensorflux_run_" + signature.getControlOutputCount();
			signature.addControlOutput(result);
			function.putControlRet(result, target);
		}
		return function.build();
	}

	private static List<String> outputNames(NodeDef node, Map<String, OpDef> functions) {
		return OpCatalog.outputNames(functions.getOrDefault(node.getOp(), OpCatalog.definition(node.getOp())), node);
	}

	private static GraphBody read(FunctionDef function, Map<String, OpDef> functions) {
		OpDef signature = function.getSignature();
		Map<String, NodeDef> byName = GraphBody.byName(function.getNodeDefList());
		Map<String, List<String>> outputNames = new HashMap<>();
		UnaryOperator<String> rename = input -> {
			int colon = input.indexOf(':');
			NodeDef producer = (colon < 0) ? null : byName.get(input.substring(0, colon));
			if (producer == null) {
				return (input.startsWith("^") || colon >= 0) ? input : input + ":0";
			}
			List<String> names = outputNames.computeIfAbsent(producer.getName(),
					key -> outputNames(producer, functions));
			return producer.getName() + ":" + Math.max(0, names.indexOf(input.substring(colon + 1)));
		};
		List<NodeDef> nodes = new ArrayList<>();
		AttrValue declared = function.getAttrOrDefault("_input_shapes", AttrValue.getDefaultInstance());
		List<TensorShapeProto> shapes = declared.getList().getShapeList();
		for (int i = 0; i < signature.getInputArgCount(); i++) {
			FunctionDef.ArgAttrs hints = function.getArgAttrOrDefault(i, FunctionDef.ArgAttrs.getDefaultInstance());
			Shape shape = (i < shapes.size()) ? Shapes.fromProto(shapes.get(i))
					: GraphBody.shape(NodeDef.newBuilder().putAllAttr(hints.getAttrMap()).build(), 0);
			nodes.add(GraphBody.placeholder(signature.getInputArg(i).getName(), signature.getInputArg(i).getType(),
					shape));
		}
		List<String> inputs = nodes.stream().map(NodeDef::getName).toList();
		function.getNodeDefList().forEach(node -> nodes.add(GraphBody.withInputs(node, rename)));
		List<String> outputs = signature.getOutputArgList()
			.stream()
			.map(result -> rename.apply(function.getRetOrDefault(result.getName(), "")))
			.toList();
		return new GraphBody(inputs, nodes, outputs, List.copyOf(function.getControlRetMap().values()),
				function.getAttrMap());
	}

}
