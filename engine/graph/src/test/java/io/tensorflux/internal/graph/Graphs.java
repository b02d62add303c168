package io.tensorflux.internal.graph;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;

/** Builds small graphs of floats by hand. */
public final class Graphs {

	private Graphs() {
	}

	/** Takes inputs with spaces between them, and attributes as names and values. */
	public static NodeDef op(String name, String type, String inputs, Object... attributes) {
		Map<String, AttrValue> all = Attrs.map(attributes);
		OpCatalog.definition(type)
			.getAttrList()
			.stream()
			.filter(attribute -> attribute.getType().equals("type") && attribute.getName().matches("T|dtype"))
			.forEach(attribute -> all.putIfAbsent(attribute.getName(), Attrs.of(DataType.DT_FLOAT)));
		return GraphBody.node(name, type, all, tensors(inputs));
	}

	public static NodeDef floats(String name, long... shape) {
		return GraphBody.placeholder(name, DataType.DT_FLOAT, Shape.of(shape));
	}

	public static NodeDef constant(String name, Tensor value) {
		return GraphBody.node(name, "Const", Attrs.constant(value), List.of());
	}

	public static NodeDef variable(String name) {
		return op(name, "VarHandleOp", "", "shared_name", name);
	}

	/** Calls a function that has one result. */
	public static NodeDef call(String name, String function, String inputs) {
		return op(name, "StatefulPartitionedCall", inputs, "f", Attrs.function(function), "Tout",
				List.of(DataType.DT_FLOAT));
	}

	/** The placeholders are its arguments. An end with a {@code ^} is a target. */
	public static GraphBody body(String ends, NodeDef... nodes) {
		List<String> arguments = Stream.of(nodes)
			.filter(node -> node.getOp().equals("Placeholder"))
			.map(NodeDef::getName)
			.toList();
		List<String> outputs = tensors(ends).stream().filter(end -> !end.startsWith("^")).toList();
		List<String> targets = tensors(ends).stream()
			.filter(end -> end.startsWith("^"))
			.map(GraphBody::producer)
			.toList();
		return new GraphBody(arguments, List.of(nodes), outputs, targets, Map.of());
	}

	public static Program program(String ends, NodeDef... nodes) {
		return new Program(body(ends, nodes), Map.of());
	}

	private static List<String> tensors(String names) {
		return names.isEmpty() ? List.of() : Stream.of(names.split(" ")).map(GraphBody::canonical).toList();
	}

}
