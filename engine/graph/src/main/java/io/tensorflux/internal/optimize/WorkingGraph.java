package io.tensorflux.internal.optimize;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpArguments;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.Port;
import io.tensorflux.internal.graph.Program;

/**
 * A graph while it is rewritten. It knows the shape of each tensor and who reads each op,
 * and drops an op as soon as nothing reads it. Tensors are named {@code op:index}.
 */
final class WorkingGraph {

	private final Map<String, NodeDef> nodes = new LinkedHashMap<>();

	private final Map<String, Constant> constants = new HashMap<>();

	private final Map<String, Shape> shapes = new HashMap<>();

	private final Map<String, Set<String>> readers = new HashMap<>();

	/** The arguments, and the ops that a call fetches or must run. */
	private final Set<String> kept = new HashSet<>();

	private final Map<String, Integer> nameUses = new HashMap<>();

	private final Map<Rewrite, Integer> counts = new EnumMap<>(Rewrite.class);

	private final List<String> arguments = new ArrayList<>();

	private final Map<String, CapturedState> resources = new LinkedHashMap<>();

	private final List<String> outputs = new ArrayList<>();

	private final List<String> targets = new ArrayList<>();

	/** No new op gets one of these names. */
	WorkingGraph(Collection<String> takenNames) {
		takenNames.forEach(name -> this.nameUses.put(name, 0));
	}

	/** Adds an op under its own name, after the ops that it reads. */
	void put(NodeDef node, List<Shape> outputShapes) {
		this.nodes.put(node.getName(), node);
		node.getInputList().forEach(input -> readers(GraphBody.producer(input)).add(node.getName()));
		for (int i = 0; i < outputShapes.size(); i++) {
			this.shapes.put(node.getName() + ":" + i, outputShapes.get(i));
		}
	}

	/**
	 * Adds an op with one output, and returns that. Its name starts with the given one,
	 * so that a profile leads to the layer.
	 */
	String add(String name, String op, Map<String, AttrValue> attributes, Shape shape, String... inputs) {
		String free = name;
		while (this.nameUses.putIfAbsent(free, 0) != null) {
			free = name + "_" + this.nameUses.merge(name, 1, Integer::sum);
		}
		put(GraphBody.node(free, op, attributes, List.of(inputs)), List.of(shape));
		return free + ":0";
	}

	String add(String name, Constant value) {
		String tensor = add(name, "Const", Map.of(), value.shape());
		this.constants.put(tensor, value);
		return tensor;
	}

	String add(String name, Tensor value) {
		return add(name, new Constant.Literal(value));
	}

	void markArgument(String placeholder) {
		this.arguments.add(placeholder);
		this.kept.add(placeholder);
	}

	/** Notes the table or variable that a placeholder stands for. */
	void markResource(String placeholder, CapturedState resource) {
		this.resources.put(placeholder, resource);
	}

	/**
	 * An output gets an op of its own, so that rewrites see it as a reader like any
	 * other.
	 */
	void markOutput(String tensor, DataType type) {
		String output = add("output", "Identity", Attrs.map("T", type), shape(tensor), tensor);
		this.outputs.add(output);
		this.kept.add(GraphBody.producer(output));
	}

	void markTarget(String op) {
		if (!this.targets.contains(op)) {
			this.targets.add(op);
			this.kept.add(op);
		}
	}

	/**
	 * Visits the ops of these types, each after those that it reads. One that a visit has
	 * removed is skipped.
	 */
	void forEach(Set<String> types, Consumer<NodeDef> visit) {
		for (NodeDef node : inRunningOrder()) {
			NodeDef current = this.nodes.get(node.getName());
			if (current != null && types.contains(current.getOp()) && isFree(current)) {
				visit.accept(current);
			}
		}
	}

	/** Returns the ops, each after those that it reads. */
	List<NodeDef> inRunningOrder() {
		return new GraphBody(List.of(), List.copyOf(this.nodes.values()), List.of(), List.of(), Map.of())
			.inRunningOrder();
	}

	/** Returns the names of the placeholders that a call feeds. */
	List<String> arguments() {
		return List.copyOf(this.arguments);
	}

	/**
	 * Tells whether an op may be replaced: it waits for no other, and none waits for it.
	 */
	boolean isFree(NodeDef node) {
		return GraphBody.controlInputs(node).isEmpty() && !this.kept.contains(node.getName())
				&& readers(node.getName()).stream()
					.noneMatch(reader -> producer(reader).getInputList().contains("^" + node.getName()));
	}

	NodeDef producer(String tensor) {
		return GraphBody.find(this.nodes, GraphBody.producer(tensor));
	}

	/** Returns the names of the ops that read any output of that op. */
	Set<String> readers(String op) {
		return this.readers.computeIfAbsent(op, name -> new LinkedHashSet<>());
	}

	/** Returns the op that reads this one, if only one does and it may be replaced. */
	Optional<NodeDef> soleReader(NodeDef node) {
		Set<String> names = readers(node.getName());
		return (names.size() == 1) ? Optional.of(producer(names.iterator().next())).filter(this::isFree)
				: Optional.empty();
	}

	/** Tells whether the op's further outputs, if it has any, are unused. */
	boolean onlyFirstOutputIsRead(NodeDef node) {
		return readers(node.getName()).stream()
			.flatMap(reader -> producer(reader).getInputList().stream())
			.allMatch(input -> !GraphBody.producer(input).equals(node.getName()) || input.equals(output(node)));
	}

	Shape shape(String tensor) {
		return this.shapes.getOrDefault(tensor, Shape.unknown());
	}

	DataType type(String tensor) {
		return constant(tensor).map(Constant::type)
			.orElseGet(() -> FunctionDefs.outputTypes(producer(tensor)).get(Port.parse(tensor).index()));
	}

	Optional<Constant> constant(String tensor) {
		return Optional.ofNullable(this.constants.get(tensor));
	}

	Optional<Tensor> literal(String tensor) {
		return (this.constants.get(tensor) instanceof Constant.Literal literal) ? Optional.of(literal.value())
				: Optional.empty();
	}

	/** Has the readers of an op's first output read another tensor. */
	void replace(NodeDef old, String tensor) {
		for (String name : List.copyOf(readers(old.getName()))) {
			NodeDef reader = producer(name);
			put(reader.toBuilder()
				.clearInput()
				.addAllInput(reader.getInputList()
					.stream()
					.map(input -> input.equals(output(old)) ? tensor : input)
					.toList())
				.build(), List.of());
		}
		readers(old.getName()).clear();
		dropUnread(List.of(old.getName()));
	}

	void dropUnread() {
		dropUnread(this.nodes.keySet());
	}

	private void dropUnread(Collection<String> candidates) {
		Deque<String> pending = new ArrayDeque<>(candidates);
		while (!pending.isEmpty()) {
			NodeDef node = this.nodes.get(pending.pop());
			if (node != null && readers(node.getName()).isEmpty() && !this.kept.contains(node.getName())) {
				this.nodes.remove(node.getName());
				this.constants.remove(output(node));
				for (String input : node.getInputList()) {
					readers(GraphBody.producer(input)).remove(node.getName());
					pending.add(GraphBody.producer(input));
				}
			}
		}
	}

	void count(Rewrite rewrite) {
		this.counts.merge(rewrite, 1, Integer::sum);
	}

	/** Returns the finished graph. As in a trace, its resources follow its arguments. */
	FrozenGraph finish(Map<String, GraphBody> library) {
		dropUnread();
		Map<String, CapturedState> used = new LinkedHashMap<>(this.resources);
		used.keySet().retainAll(this.nodes.keySet());
		List<NodeDef> all = new ArrayList<>();
		for (NodeDef node : this.nodes.values()) {
			Constant constant = this.constants.get(output(node));
			if (constant instanceof Constant.Stored stored) {
				used.put(node.getName(), stored.weight());
				all.add(GraphBody.placeholder(node.getName(), stored.type(), stored.shape()));
			}
			else if (constant instanceof Constant.Literal literal) {
				all.add(node.toBuilder()
					.putAllAttr(Attrs.map("dtype", literal.type(), "value", literal.value()))
					.build());
			}
			else {
				all.add(node);
			}
		}
		List<String> inputs = Stream.concat(this.arguments.stream(), used.keySet().stream()).toList();
		return new FrozenGraph(new Program(new GraphBody(inputs, all, this.outputs, this.targets, Map.of()), library),
				List.copyOf(used.values()), this.counts);
	}

	static String output(NodeDef node) {
		return node.getName() + ":0";
	}

	/** Returns an attribute, or its default. */
	static AttrValue attribute(NodeDef node, String name) {
		OpDef definition = Objects.requireNonNullElse(OpCatalog.find(node.getOp()), OpDef.getDefaultInstance());
		return OpArguments.withDefaults(definition, node.getAttrMap())
			.getOrDefault(name, AttrValue.getDefaultInstance());
	}

	static String text(NodeDef node, String attribute) {
		return attribute(node, attribute).getS().toStringUtf8();
	}

	static boolean isFloat(NodeDef node) {
		return node.containsAttr("T") && node.getAttrOrThrow("T").getType() == DataType.DT_FLOAT;
	}

}
