package io.tensorflux.internal.optimize;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

import io.tensorflux.TfException;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.OpRegistry;
import io.tensorflux.internal.graph.Port;

/**
 * Has TensorFlow work out the shapes of a graph's tensors from those of its arguments.
 * The shapes that a saved graph records are not used, since nothing checks them in a run.
 */
final class ShapeInference implements AutoCloseable {

	private final OpRegistry.ShapeChecker scratch = OpCatalog.REGISTRY.newShapeChecker();

	private final Map<String, Port> ports = new HashMap<>();

	private int names;

	/** Declares a tensor of which only the type and shape are known. */
	void declare(String tensor, DataType type, Shape shape) {
		add(tensor, "Placeholder", Attrs.map("dtype", type, "shape", shape));
	}

	/** Declares a constant. Integers keep their values, as they may be a shape. */
	void declare(String tensor, FrozenValue constant) {
		if (constant.literal() != null
				&& (constant.type() == DataType.DT_INT32 || constant.type() == DataType.DT_INT64)) {
			add(tensor, "Const", Attrs.constant(constant.literal()));
		}
		else {
			declare(tensor, constant.type(), constant.shape());
		}
	}

	/** Returns the shapes of an op's outputs, which are unknown if it has functions. */
	List<Shape> infer(NodeDef node) {
		OpDef definition = OpCatalog.definition(node.getOp());
		if (node.getAttrMap().values().stream().anyMatch(value -> !Attrs.functions(value).isEmpty())) {
			return unknown(node);
		}
		Map<String, AttrValue> attributes = OpCatalog.declaredAttributes(definition, node);
		Iterator<String> tensors = GraphBody.dataInputs(node).iterator();
		List<List<Port>> inputs = new ArrayList<>();
		for (OpDef.ArgDef argument : definition.getInputArgList()) {
			List<DataType> types = OpCatalog.types(argument, attributes);
			inputs.add(types.stream().map(type -> Objects.requireNonNull(this.ports.get(tensors.next()))).toList());
		}
		String name = "op" + this.names++;
		try {
			List<Shape> shapes = this.scratch.add(name, definition, inputs, attributes);
			IntStream.range(0, shapes.size()).forEach(i -> this.ports.put(node.getName() + ":" + i, new Port(name, i)));
			return shapes;
		}
		catch (TfException refused) {
			return unknown(node);
		}
	}

	@Override
	public void close() {
		this.scratch.close();
	}

	private List<Shape> unknown(NodeDef node) {
		List<DataType> types = OpCatalog.outputTypes(node);
		IntStream.range(0, types.size()).forEach(i -> declare(node.getName() + ":" + i, types.get(i), Shape.unknown()));
		return Collections.nCopies(types.size(), Shape.unknown());
	}

	private void add(String tensor, String op, Map<String, AttrValue> attributes) {
		String name = "op" + this.names++;
		this.scratch.add(name, OpCatalog.definition(op), List.of(), attributes);
		this.ports.put(tensor, new Port(name, 0));
	}

}
