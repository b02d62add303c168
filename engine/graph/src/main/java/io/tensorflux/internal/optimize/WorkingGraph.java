package io.tensorflux.internal.optimize;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.Program;

/**
 * A graph while the passes rewrite it. It also knows the shape of each tensor, and which
 * tensors are constant. Tensors are named {@code op:index}.
 */
public final class WorkingGraph extends GraphEditor {

	/** The functions that its branches and loops run, by name. */
	public final Map<String, GraphBody> library;

	final WeightCopies weights;

	/** The table or variable that each further placeholder stands for. */
	public final Map<String, CapturedState> resources = new LinkedHashMap<>();

	private final Map<String, FrozenValue> constants = new HashMap<>();

	private final Map<String, Shape> shapes = new HashMap<>();

	private final Map<Rewrite, Integer> counts = new EnumMap<>(Rewrite.class);

	/** Starts empty. No new op gets the name of one of the saved graph's ops. */
	WorkingGraph(Program saved, WeightCopies weights) {
		this(GraphBody.of(saved.main().nodes(), List.of()), saved.library(), weights);
		retain(List.of());
	}

	private WorkingGraph(GraphBody body, Map<String, GraphBody> library, WeightCopies weights) {
		super(body);
		this.library = library;
		this.weights = weights;
	}

	/** Returns a copy for one back end to rewrite, which makes its weights with those. */
	WorkingGraph copy(WeightCopies ownWeights) {
		WorkingGraph copy = new WorkingGraph(body(), this.library, ownWeights);
		// Only what belongs to an op is copied, since the names of pruned ops are free
		// again.
		for (NodeDef node : nodes().values()) {
			constant(output(node)).ifPresent(value -> copy.constants.put(output(node), value));
			outputsOf(node).forEach(tensor -> copy.shapes.put(tensor, shape(tensor)));
		}
		copy.resources.putAll(this.resources);
		copy.resources.keySet().retainAll(nodes().keySet());
		copy.counts.putAll(this.counts);
		return copy;
	}

	public void put(NodeDef node, List<Shape> outputShapes) {
		put(node);
		for (int i = 0; i < outputShapes.size(); i++) {
			this.shapes.put(node.getName() + ":" + i, outputShapes.get(i));
		}
	}

	/** Adds an op with one output. Profiles show its name, so use the layer's. */
	public String add(String name, String op, Map<String, AttrValue> attributes, Shape shape, String... inputs) {
		String tensor = add(name, op, attributes, inputs);
		this.shapes.put(tensor, shape);
		return tensor;
	}

	/**
	 * Adds an op that stands for a whole layer, and returns its outputs. The back end
	 * that adds it must be able to run it.
	 */
	public List<String> addFused(String name, String op, Map<String, AttrValue> attributes, FusedBounds bounds,
			List<String> inputs, List<Shape> outputShapes) {
		Map<String, AttrValue> all = new TreeMap<>(attributes);
		all.putAll(bounds.asAttributes());
		NodeDef node = GraphBody.node(freeName(name), op, all, inputs);
		put(node, outputShapes);
		return outputsOf(node);
	}

	public String add(String name, FrozenValue value) {
		String tensor = add(name, "Const", Map.of(), value.shape());
		this.constants.put(tensor, value);
		return tensor;
	}

	/** Adds the constant behind a variable's handle, for a loop that reads it. */
	public Optional<String> addValueOf(String handle) {
		return (this.resources.get(GraphBody.producer(handle)) instanceof StoredWeight weight)
				? Optional.of(add(GraphBody.producer(handle) + "/value", FrozenValue.of(weight))) : Optional.empty();
	}

	public String add(String name, Tensor value) {
		return add(name, FrozenValue.of(value));
	}

	/**
	 * Visits each replaceable op of these types after the ops that it reads, and then
	 * drops what the visits have left unread.
	 */
	public void rewriteEach(Set<String> types, Consumer<NodeDef> visit) {
		for (NodeDef node : inRunningOrder()) {
			if (types.contains(node.getOp()) && isReplaceable(node)) {
				visit.accept(node(node.getName()));
			}
		}
		prune();
	}

	public List<NodeDef> inRunningOrder() {
		return body().inRunningOrder();
	}

	/** Tells whether an op waits for no other op, and nothing waits for it. */
	public boolean isReplaceable(NodeDef node) {
		return GraphBody.controlInputs(node).isEmpty() && !this.targets.contains(node.getName())
				&& inputsOfReaders(node).noneMatch(("^" + node.getName())::equals);
	}

	/** Returns the op that reads this one, if only one does and it may be replaced. */
	public Optional<NodeDef> soleReader(NodeDef node) {
		Set<String> names = readers(node.getName());
		return names.stream().findFirst().map(this::node).filter(only -> names.size() == 1 && isReplaceable(only));
	}

	public boolean onlyFirstOutputIsRead(NodeDef node) {
		return inputsOfReaders(node)
			.allMatch(input -> !GraphBody.producer(input).equals(node.getName()) || input.equals(output(node)));
	}

	private Stream<String> inputsOfReaders(NodeDef node) {
		return readers(node.getName()).stream().flatMap(reader -> node(reader).getInputList().stream());
	}

	public Shape shape(String tensor) {
		return this.shapes.getOrDefault(tensor, Shape.unknown());
	}

	public DataType type(String tensor) {
		return constant(tensor).map(FrozenValue::type)
			.orElseGet(() -> FusedBounds.of(node(tensor)).isPresent() ? DataType.DT_FLOAT
					: GraphBody.typeOf(nodes(), tensor));
	}

	/** Returns the tensors that a call gives. */
	public List<String> arguments() {
		return this.inputs.stream().map(name -> name + ":0").toList();
	}

	public List<String> outputsOf(NodeDef node) {
		int count = FusedBounds.of(node).isPresent()
				? (int) IntStream.iterate(0, i -> this.shapes.containsKey(node.getName() + ":" + i), i -> i + 1).count()
				: OpCatalog.outputTypes(node).size();
		return IntStream.range(0, count).mapToObj(i -> node.getName() + ":" + i).toList();
	}

	/**
	 * Tells whether an op is an argument, a resource or a constant, which no region runs.
	 */
	public boolean isSource(NodeDef node) {
		return this.constants.containsKey(output(node)) || this.inputs.contains(node.getName())
				|| this.resources.containsKey(node.getName());
	}

	public Optional<FrozenValue> constant(String tensor) {
		return Optional.ofNullable(this.constants.get(tensor));
	}

	public Optional<Tensor> literal(String tensor) {
		return constant(tensor).map(FrozenValue::literal);
	}

	/** Returns those of an op's inputs that are literals. */
	public List<Tensor> literals(NodeDef node) {
		return node.getInputList().stream().flatMap(input -> literal(input).stream()).toList();
	}

	public void count(Rewrite rewrite) {
		this.counts.merge(rewrite, 1, Integer::sum);
	}

	Map<Rewrite, Integer> counts() {
		return this.counts;
	}

	public static String output(NodeDef node) {
		return node.getName() + ":0";
	}

	public static boolean isFloat(NodeDef node) {
		return node.containsAttr("T") && node.getAttrOrThrow("T").getType() == DataType.DT_FLOAT;
	}

}
