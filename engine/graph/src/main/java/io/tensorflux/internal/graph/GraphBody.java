package io.tensorflux.internal.graph;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.TensorShapeProto;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.Shapes;

/**
 * The ops of one function, in one form for traces, SavedModel signatures and the
 * functions that those call. Inputs are written as in a {@code GraphDef}:
 * {@code op:index}, or {@code ^op} for a control input.
 *
 * @param inputs the names of the placeholders that stand for the arguments
 * @param nodes every op, those placeholders included
 * @param targets the ops that run even if no output needs them
 * @param attributes the function's own attributes
 */
public record GraphBody(List<String> inputs, List<NodeDef> nodes, List<String> outputs, List<String> targets,
		Map<String, AttrValue> attributes) {

	/** The attribute in which TensorFlow keeps inferred shapes. */
	public static final String SHAPES = "_output_shapes";

	/** On an argument that is a lookup table, this names the table's op type. */
	public static final String TABLE = "_tensorflux_table";

	/** A variable of this shared name is private to its handle, and is freed with it. */
	public static final String ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

	/** Marks a convolution whose graph fails the call if the result would be empty. */
	public static final String GUARDED = "_tensorflux_guarded";

	/** Returns a body that takes no arguments and runs those ops. */
	public static GraphBody of(Collection<NodeDef> nodes, List<String> targets) {
		return new GraphBody(List.of(), List.copyOf(nodes), List.of(), targets, Map.of());
	}

	/** Takes the part of a graph that computes the fetches from the feeds. */
	public static GraphBody between(Collection<NodeDef> graph, List<String> feeds, List<DataType> feedTypes,
			List<String> fetches) {
		Map<String, NodeDef> all = byName(graph);
		Map<String, String> fed = new HashMap<>();
		List<String> inputs = new ArrayList<>();
		for (int i = 0; i < feeds.size(); i++) {
			Port port = Port.parse(feeds.get(i));
			NodeDef source = find(all, port.op());
			String name = source.getOp().startsWith("Placeholder") ? port.op() : port.op() + "/fed_" + port.index();
			all.put(name, placeholder(name, feedTypes.get(i), source.containsAttr("shape") && name.equals(port.op())
					? Shapes.fromProto(source.getAttrOrThrow("shape").getShape()) : shape(source, port.index())));
			fed.put(port.toString(), name + ":0");
			inputs.add(name);
		}
		UnaryOperator<String> rename = input -> fed.getOrDefault(canonical(input), canonical(input));
		all.replaceAll((name, node) -> withInputs(node, rename));
		return new GraphBody(inputs, List.copyOf(all.values()), fetches.stream().map(rename).toList(), List.of(),
				Map.of())
			.pruned();
	}

	public static NodeDef placeholder(String name, DataType type, Shape shape) {
		return node(name, "Placeholder", Attrs.map("dtype", type, "shape", shape, SHAPES, List.of(shape)), List.of());
	}

	/** Returns the shape that the graph records for an output, which may be unknown. */
	public static Shape shape(NodeDef node, int index) {
		List<TensorShapeProto> shapes = node.getAttrOrDefault(SHAPES, AttrValue.getDefaultInstance())
			.getList()
			.getShapeList();
		return (index < shapes.size()) ? Shapes.fromProto(shapes.get(index)) : Shape.unknown();
	}

	/** Turns any text into a valid op name that cannot clash with a generated one. */
	public static String validName(String wanted) {
		return wanted.replaceAll("[^A-Za-z0-9_./-]", "_").replaceFirst("^(?![A-Za-z0-9.])|^(?=tensorflux_)", "x");
	}

	/** Returns the inputs that carry tensors, without the control inputs. */
	public static List<String> dataInputs(NodeDef node) {
		return node.getInputList().stream().filter(input -> !input.startsWith("^")).toList();
	}

	/** Sorts the ops so that each follows its inputs, control inputs included. */
	public List<NodeDef> inRunningOrder() {
		return ordered(NodeDef::getInputList);
	}

	/** Sorts each op after its predecessors, without those in or behind a cycle. */
	public List<NodeDef> ordered(Function<NodeDef, List<String>> predecessors) {
		Map<String, List<NodeDef>> readers = new HashMap<>();
		Map<String, Integer> missing = new HashMap<>();
		List<NodeDef> ordered = new ArrayList<>();
		for (NodeDef node : this.nodes) {
			List<String> sources = predecessors.apply(node);
			sources.forEach(source -> readers.computeIfAbsent(producer(source), name -> new ArrayList<>()).add(node));
			missing.put(node.getName(), sources.size());
			if (sources.isEmpty()) {
				ordered.add(node);
			}
		}
		for (int done = 0; done < ordered.size(); done++) {
			for (NodeDef reader : readers.getOrDefault(ordered.get(done).getName(), List.of())) {
				if (missing.merge(reader.getName(), -1, Integer::sum) == 0) {
					ordered.add(reader);
				}
			}
		}
		return ordered;
	}

	/** Returns the name of the op behind an input. */
	public static String producer(String input) {
		return input.startsWith("^") ? input.substring(1) : Port.parse(input).op();
	}

	/** Returns an op with those attributes and inputs. */
	public static NodeDef node(String name, String op, Map<String, AttrValue> attributes, List<String> inputs) {
		return NodeDef.newBuilder().setName(name).setOp(op).putAllAttr(attributes).addAllInput(inputs).build();
	}

	/** Returns the control inputs, each with its {@code ^}. */
	public static List<String> controlInputs(NodeDef node) {
		return node.getInputList().stream().filter(input -> input.startsWith("^")).toList();
	}

	/** Follows a tensor back through the identities that pass it on. */
	public static String source(Map<String, NodeDef> nodes, String tensor) {
		String current = tensor;
		while (OpTrait.IDENTITY.matches(find(nodes, current))) {
			current = find(nodes, current).getInput(0);
		}
		return canonical(current);
	}

	static NodeDef withInputs(NodeDef node, UnaryOperator<String> rename) {
		return node.toBuilder().clearInput().addAllInput(node.getInputList().stream().map(rename).toList()).build();
	}

	public static Map<String, NodeDef> byName(Collection<NodeDef> nodes) {
		Map<String, NodeDef> index = new LinkedHashMap<>();
		nodes.forEach(node -> index.put(node.getName(), node));
		return index;
	}

	/** Drops the ops that no output or target needs. */
	public GraphBody pruned() {
		Map<String, NodeDef> all = byName(this.nodes);
		Set<String> needed = new HashSet<>();
		Deque<String> pending = Stream.of(this.inputs, this.outputs, this.targets)
			.flatMap(List::stream)
			.collect(Collectors.toCollection(ArrayDeque::new));
		while (!pending.isEmpty()) {
			NodeDef node = find(all, pending.pop());
			if (needed.add(node.getName())) {
				pending.addAll(node.getInputList());
			}
		}
		return withNodes(this.nodes.stream().filter(node -> needed.contains(node.getName())));
	}

	/** Makes the same change to every op. For any other, use a {@link GraphEditor}. */
	public GraphBody mapNodes(UnaryOperator<NodeDef> change) {
		return withNodes(this.nodes.stream().map(change));
	}

	public boolean hasOldControlFlow() {
		return this.nodes.stream().anyMatch(OpTrait.OLD_CONTROL_FLOW::matches);
	}

	private GraphBody withNodes(Stream<NodeDef> others) {
		return new GraphBody(this.inputs, others.toList(), this.outputs, this.targets, this.attributes);
	}

	public static DataType typeOf(Map<String, NodeDef> nodes, String tensor) {
		return OpCatalog.outputTypes(find(nodes, tensor)).get(Port.parse(tensor).index());
	}

	/** Returns the op that has that name or makes that tensor, or throws. */
	public static NodeDef find(Map<String, NodeDef> nodes, String nameOrTensor) {
		String name = producer(nameOrTensor);
		NodeDef node = nodes.get(name);
		if (node == null) {
			throw new TfException(StatusCode.NOT_FOUND, "The graph has no '" + name + "'.", "Export the model again.");
		}
		return node;
	}

	/** Writes a tensor as {@code op:index}. A control input stays as it is. */
	public static String canonical(String input) {
		return input.startsWith("^") ? input : Port.parse(input).toString();
	}
}
