package io.tensorflux.internal.graph;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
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

import io.tensorflux.GraphNode;
import io.tensorflux.internal.support.Shapes;

/** One op at one place in an {@link InspectedGraph}. */
final class InspectedNode implements GraphNode {

	final Frame frame;

	final List<InspectedOutput> values;

	/** The function that it calls, or the last of several. */
	@Nullable Frame called;

	private final String name;

	private final NodeDef nodeDef;

	private final Map<Integer, List<GraphNode>> readers = new HashMap<>();

	InspectedNode(String name, NodeDef nodeDef, Frame frame) {
		this.name = name;
		this.nodeDef = nodeDef;
		this.frame = frame;
		List<DataType> types = OpCatalog.outputTypes(nodeDef);
		this.values = IntStream.range(0, types.size())
			.mapToObj(index -> new InspectedOutput(this, index, types.get(index)))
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
		return GraphBody.controlInputs(this.nodeDef).stream().<GraphNode>map(this.frame::node).toList();
	}

	@Override
	public boolean isStateful() {
		return OpCatalog.definition(type()).getIsStateful();
	}

	@Override
	public Map<String, Attribute> attributes() {
		Map<String, Attribute> attributes = new TreeMap<>();
		OpCatalog.withDefaults(OpCatalog.definition(type()), this.nodeDef.getAttrMap())
			.forEach((key, value) -> attributes.put(key,
					new InspectedAttribute(key, value, OpCatalog.attribute(type(), key))));
		return Collections.unmodifiableMap(attributes);
	}

	@Override
	public NodeDef nodeDef() {
		return this.nodeDef;
	}

	@Override
	public String toString() {
		return this.name + " = " + type()
				+ sources().stream().map(InspectedOutput::name).collect(Collectors.joining(", ", "(", ")"));
	}

	List<InspectedOutput> sources() {
		return GraphBody.dataInputs(this.nodeDef).stream().map(this.frame::value).toList();
	}

	void registerAsConsumer() {
		sources().stream()
			.distinct()
			.forEach(source -> source.operation.readers.computeIfAbsent(source.index, index -> new ArrayList<>())
				.add(this));
	}

	/**
	 * A function at one place that calls it.
	 *
	 * @param prefix what its ops' names start with
	 * @param attribute the caller's attribute that names it, or "" for one of a list
	 * @param nodes its ops by their own names
	 */
	record Frame(GraphBody body, String prefix, @Nullable InspectedNode caller, String attribute,
			Map<String, InspectedNode> nodes) {

		InspectedNode node(String nameOrTensor) {
			return Objects.requireNonNull(this.nodes.get(GraphBody.producer(nameOrTensor)), nameOrTensor);
		}

		/** The outputs of an op that TensorFlow does not know have no type. */
		InspectedOutput value(String tensor) {
			InspectedNode node = node(tensor);
			int index = Port.parse(tensor).index();
			return (index < node.values.size()) ? node.values.get(index)
					: new InspectedOutput(node, index, DataType.DT_INVALID);
		}
	}

	/** One output of an op. */
	record InspectedOutput(InspectedNode operation, int index, DataType dataType) implements Output {

		/** Returns its name inside its own function. */
		String localName() {
			return this.operation.nodeDef.getName() + ":" + this.index;
		}

		@Override
		public String name() {
			return this.operation.name + ":" + this.index;
		}

		@Override
		public Shape shape() {
			return GraphBody.shape(this.operation.nodeDef, this.index);
		}

		@Override
		public List<GraphNode> consumers() {
			return List.copyOf(this.operation.readers.getOrDefault(this.index, List.of()));
		}

		@Override
		public String toString() {
			return name() + " " + Shapes.text(this.dataType, shape());
		}

	}

}
