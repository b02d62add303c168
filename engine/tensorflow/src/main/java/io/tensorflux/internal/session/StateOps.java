package io.tensorflux.internal.session;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;

/**
 * The ops that stand for a resource in a graph of its own, such as an exported one.
 *
 * @param ops all of them, but for the one that fills the state
 * @param holder the op that holds the state
 * @param contentTypes the types of the {@linkplain Resource#contents() contents}
 */
public record StateOps(List<NodeDef> ops, NodeDef holder, List<DataType> contentTypes) {

	/** The state gets that name, and the others start with it. */
	public static StateOps of(TraceResource resource, String name) {
		Map<String, AttrValue> attributes = Attrs.map("shared_name", name);
		List<NodeDef> ops = new ArrayList<>();
		if (resource instanceof ModelTable table) {
			table.settings()
				.forEach(value -> ops
					.add(GraphBody.node(name + "/setting_" + ops.size(), "Const", Attrs.constant(value), List.of())));
			NodeDef holder = table.table()
				.toBuilder()
				.setName(name)
				.putAllAttr(attributes)
				.addAllInput(ops.stream().map(NodeDef::getName).toList())
				.build();
			ops.add(holder);
			return new StateOps(ops, holder, table.types());
		}
		AttrValue type = resource.definition().getAttrOrThrow("dtype");
		attributes.putAll(Map.of("dtype", type, "shape", resource.definition().getAttrOrThrow("shape")));
		ops.add(GraphBody.node(name, "VarHandleOp", attributes, List.of()));
		if (resource instanceof ModelWeight) {
			ops.add(GraphBody.node(name + "/value", "ReadVariableOp", Map.of("dtype", type), List.of(name)));
		}
		return new StateOps(ops, ops.get(0), List.of(type.getType()));
	}

	/** Returns the op whose output a trace takes as its argument. */
	public String argument() {
		return this.ops.get(this.ops.size() - 1).getName();
	}

	/** Returns an op that fills the state from those tensors. */
	public NodeDef fill(String name, List<String> contents) {
		List<String> inputs = Stream.concat(Stream.of(this.holder.getName()), contents.stream()).toList();
		return (contents.size() == 1)
				? GraphBody.node(name, "AssignVariableOp", Attrs.map("dtype", this.contentTypes.get(0)), inputs)
				: GraphBody.node(name, "LookupTableImportV2",
						Attrs.map("Tin", this.contentTypes.get(0), "Tout", this.contentTypes.get(1)), inputs);
	}

}
