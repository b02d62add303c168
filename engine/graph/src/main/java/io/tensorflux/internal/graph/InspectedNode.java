package io.tensorflux.internal.graph;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

import io.tensorflux.GraphNode;
import io.tensorflux.support.Shapes;

/** One op at one place in an {@link InspectedGraph}. */
final class InspectedNode implements GraphNode {

	final Frame frame;

	final List<Value> values;

	private final String name;

	private final NodeDef nodeDef;

	private final OpDef definition;

	InspectedNode(String name, NodeDef nodeDef, Frame frame) {
		this.name = name;
		this.nodeDef = nodeDef;
		this.frame = frame;
		this.definition = OpCatalog.definition(nodeDef.getOp());
		List<DataType> types = OpCatalog.outputTypes(nodeDef);
		this.values = IntStream.range(0, types.size())
			.mapToObj(index -> new Value(this, index, types.get(index), new ArrayList<>()))
			.toList();
	}

	@Override
	public String name() {
		return this.name;
	}

	@Override
	public String type() {
		return this.nodeDef.getOp();
	}

	@Override
	public String device() {
		return this.nodeDef.getDevice();
	}

	@Override
	public Optional<GraphNode> caller() {
		return Optional.ofNullable(this.frame.caller());
	}

	@Override
	public List<Output> inputs() {
		return List.copyOf(sources());
	}

	@Override
	public List<Output> outputs() {
		return List.copyOf(this.values);
	}

	@Override
	public List<GraphNode> controlInputs() {
		return this.nodeDef.getInputList()
			.stream()
			.filter(input -> input.startsWith("^"))
			.<GraphNode>map(input -> this.frame.node(input.substring(1)))
			.toList();
	}

	@Override
	public boolean isStateful() {
		return this.definition.getIsStateful();
	}

	@Override
	public Map<String, Attribute> attributes() {
		Map<String, Attribute> attributes = new TreeMap<>();
		OpCatalog.withDefaults(this.definition, this.nodeDef.getAttrMap())
			.forEach((key, value) -> attributes.put(key, new InspectedAttribute(key, value,
					this.definition.getAttrList().stream().filter(attr -> attr.getName().equals(key)).findFirst())));
		return Collections.unmodifiableMap(attributes);
	}

	@Override
	public NodeDef nodeDef() {
		return this.nodeDef;
	}

	@Override
	public String toString() {
		return this.name + " = " + type()
				+ sources().stream().map(Value::name).collect(Collectors.joining(", ", "(", ")"));
	}

	List<Value> sources() {
		return this.nodeDef.getInputList()
			.stream()
			.filter(input -> !input.startsWith("^"))
			.map(Port::parse)
			.map(port -> this.frame.node(port.op()).value(port.index()))
			.toList();
	}

	void registerAsConsumer() {
		sources().stream().distinct().forEach(source -> source.readers.add(this));
	}

	/** The outputs of an op that TensorFlow does not know have no type. */
	Value value(int index) {
		return (index < this.values.size()) ? this.values.get(index)
				: new Value(this, index, DataType.DT_INVALID, new ArrayList<>());
	}

	/**
	 * A function at one place that calls it.
	 *
	 * @param body the function
	 * @param prefix what its ops' names start with
	 * @param caller the op that calls it
	 * @param attribute the attribute of that op that names it, or an empty string for one
	 * of a list
	 * @param nodes its ops by their own names
	 */
	record Frame(GraphBody body, String prefix, @Nullable InspectedNode caller, String attribute,
			Map<String, InspectedNode> nodes) {

		InspectedNode node(String name) {
			return Objects.requireNonNull(this.nodes.get(name), name);
		}
	}

	/** One output. */
	static final class Value implements Output {

		final InspectedNode node;

		private final int index;

		private final DataType type;

		private final List<GraphNode> readers;

		Value(InspectedNode node, int index, DataType type, List<GraphNode> readers) {
			this.node = node;
			this.index = index;
			this.type = type;
			this.readers = readers;
		}

		/** Returns its name inside its own function. */
		String localName() {
			return this.node.nodeDef.getName() + ":" + this.index;
		}

		@Override
		public String name() {
			return this.node.name + ":" + this.index;
		}

		@Override
		public GraphNode operation() {
			return this.node;
		}

		@Override
		public DataType dataType() {
			return this.type;
		}

		@Override
		public Shape shape() {
			return GraphBody.shape(this.node.nodeDef, this.index);
		}

		@Override
		public List<GraphNode> consumers() {
			return Collections.unmodifiableList(this.readers);
		}

		@Override
		public String toString() {
			return name() + " " + Shapes.text(this.type, shape());
		}

	}

}
