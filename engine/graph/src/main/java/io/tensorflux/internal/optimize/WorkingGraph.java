package io.tensorflux.internal.optimize;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.Program;

/**
 * A graph while the passes rewrite it. It also knows the shape of each tensor, and which
 * tensors are constant. Tensors are named {@code op:index}.
 */
final class WorkingGraph extends GraphEditor {

	final WeightCopies weights;

	/** The table or variable that each further placeholder stands for. */
	final Map<String, CapturedState> resources = new LinkedHashMap<>();

	private final Map<String, FrozenValue> constants = new HashMap<>();

	private final Map<String, Shape> shapes = new HashMap<>();

	private final Map<Rewrite, Integer> counts = new EnumMap<>(Rewrite.class);

	/** Starts empty. No new op gets the name of one of the saved graph's ops. */
	WorkingGraph(List<NodeDef> saved, WeightCopies weights) {
		super(saved);
		retain(List.of());
		this.weights = weights;
	}

	void put(NodeDef node, List<Shape> outputShapes) {
		put(node);
		for (int i = 0; i < outputShapes.size(); i++) {
			this.shapes.put(node.getName() + ":" + i, outputShapes.get(i));
		}
	}

	/** Adds an op with one output. Profiles show its name, so use the layer's. */
	String add(String name, String op, Map<String, AttrValue> attributes, Shape shape, String... inputs) {
		String tensor = add(name, op, attributes, inputs);
		this.shapes.put(tensor, shape);
		return tensor;
	}

	String add(String name, FrozenValue value) {
		String tensor = add(name, "Const", Map.of(), value.shape());
		this.constants.put(tensor, value);
		return tensor;
	}

	String add(String name, Tensor value) {
		return add(name, FrozenValue.of(value));
	}

	/**
	 * Visits each replaceable op of these types after the ops that it reads, and then
	 * drops what the visits have left unread.
	 */
	void rewriteEach(Set<String> types, Consumer<NodeDef> visit) {
		for (NodeDef node : inRunningOrder()) {
			if (types.contains(node.getOp()) && isReplaceable(node)) {
				visit.accept(node(node.getName()));
			}
		}
		prune();
	}

	List<NodeDef> inRunningOrder() {
		return body().inRunningOrder();
	}

	/** Tells whether an op waits for no other op, and nothing waits for it. */
	boolean isReplaceable(NodeDef node) {
		return GraphBody.controlInputs(node).isEmpty() && !this.targets.contains(node.getName())
				&& inputsOfReaders(node).noneMatch(("^" + node.getName())::equals);
	}

	/** Returns the op that reads this one, if only one does and it may be replaced. */
	Optional<NodeDef> soleReader(NodeDef node) {
		Set<String> names = readers(node.getName());
		return names.stream().findFirst().map(this::node).filter(only -> names.size() == 1 && isReplaceable(only));
	}

	boolean onlyFirstOutputIsRead(NodeDef node) {
		return inputsOfReaders(node)
			.allMatch(input -> !GraphBody.producer(input).equals(node.getName()) || input.equals(output(node)));
	}

	private Stream<String> inputsOfReaders(NodeDef node) {
		return readers(node.getName()).stream().flatMap(reader -> node(reader).getInputList().stream());
	}

	Shape shape(String tensor) {
		return this.shapes.getOrDefault(tensor, Shape.unknown());
	}

	DataType type(String tensor) {
		return constant(tensor).map(FrozenValue::type).orElseGet(() -> GraphBody.typeOf(nodes(), tensor));
	}

	Optional<FrozenValue> constant(String tensor) {
		return Optional.ofNullable(this.constants.get(tensor));
	}

	Optional<Tensor> literal(String tensor) {
		return constant(tensor).map(FrozenValue::literal);
	}

	/** Returns those of an op's inputs that are literals. */
	List<Tensor> literals(NodeDef node) {
		return node.getInputList().stream().flatMap(input -> literal(input).stream()).toList();
	}

	void count(Rewrite rewrite) {
		this.counts.merge(rewrite, 1, Integer::sum);
	}

	/** Returns the finished graph. As in a trace, its resources follow its arguments. */
	FrozenGraph finish(Map<String, GraphBody> library) {
		for (NodeDef node : prune().nodes()) {
			FrozenValue constant = this.constants.get(output(node));
			if (constant != null && constant.stored() != null) {
				this.resources.put(node.getName(), constant.stored());
				put(GraphBody.placeholder(node.getName(), constant.type(), constant.shape()));
			}
			literal(output(node)).ifPresent(value -> edit(node, empty -> empty.putAllAttr(Attrs.constant(value))));
		}
		this.resources.keySet().retainAll(nodes().keySet());
		this.inputs.addAll(this.resources.keySet());
		return new FrozenGraph(new Program(body(), library), List.copyOf(this.resources.values()), this.counts);
	}

	static String output(NodeDef node) {
		return node.getName() + ":0";
	}

	static boolean isFloat(NodeDef node) {
		return node.containsAttr("T") && node.getAttrOrThrow("T").getType() == DataType.DT_FLOAT;
	}

}
