package io.tensorflux.internal.graph;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NodeDef;

/**
 * The one way to change a {@link GraphBody}: it adds ops under free names, replaces ops,
 * redirects readers and prunes. Each change costs only as much as the ops that it
 * touches, except pruning, which visits them all. It is for one thread.
 */
public class GraphEditor {

	/** The arguments, results and targets of the body, which callers change in place. */
	public final List<String> inputs;

	public final List<String> outputs;

	public final Set<String> targets;

	private final Map<String, AttrValue> attributes;

	private final Map<String, NodeDef> nodes;

	/** Every name that an op has had, with the last suffix that was tried for it. */
	private final Map<String, Integer> takenNames = new HashMap<>();

	/** The readers of each op. Most edits need none, so they are found on first use. */
	private @Nullable Map<String, Set<String>> readers;

	public GraphEditor(Collection<NodeDef> nodes) {
		this(GraphBody.of(nodes, List.of()));
	}

	public GraphEditor(GraphBody body) {
		this.inputs = new ArrayList<>(body.inputs());
		this.outputs = new ArrayList<>(body.outputs());
		this.targets = new LinkedHashSet<>(body.targets());
		this.attributes = body.attributes();
		this.nodes = GraphBody.byName(body.nodes());
		this.nodes.keySet().forEach(name -> this.takenNames.put(name, 0));
	}

	/** Returns a view of the ops by name. An op keeps its place when it is replaced. */
	public Map<String, NodeDef> nodes() {
		return Collections.unmodifiableMap(this.nodes);
	}

	/** Returns the op that has that name or makes that tensor, or throws. */
	public NodeDef node(String nameOrTensor) {
		return GraphBody.find(this.nodes, nameOrTensor);
	}

	/** Takes a name that no op has had: the wanted one, or that with a number. */
	public String freeName(String wanted) {
		String name = wanted;
		while (this.takenNames.putIfAbsent(name, 0) != null) {
			name = wanted + "_" + this.takenNames.merge(wanted, 1, Integer::sum);
		}
		return name;
	}

	/** Adds an op under a {@linkplain #freeName free name}. Returns its first output. */
	public String add(String name, String op, Map<String, AttrValue> attributes, String... inputs) {
		return put(GraphBody.node(freeName(name), op, attributes, List.of(inputs)));
	}

	/** Adds an op, or replaces the one of its name. Returns its first output. */
	public String put(NodeDef node) {
		this.takenNames.putIfAbsent(node.getName(), 0);
		NodeDef old = this.nodes.put(node.getName(), node);
		if (this.readers != null) {
			if (old != null) {
				old.getInputList().forEach(input -> readers(input).remove(node.getName()));
			}
			node.getInputList().forEach(input -> readers(input).add(node.getName()));
		}
		return node.getName() + ":0";
	}

	public void edit(NodeDef node, UnaryOperator<NodeDef.Builder> change) {
		put(change.apply(node(node.getName()).toBuilder()).build());
	}

	/** Returns the names of the ops that read or wait for an op or a tensor's op. */
	public Set<String> readers(String nameOrTensor) {
		Map<String, Set<String>> index = this.readers;
		if (index == null) {
			index = new HashMap<>();
			this.readers = index;
			this.nodes.forEach((name, node) -> node.getInputList().forEach(input -> readers(input).add(name)));
		}
		return index.computeIfAbsent(GraphBody.producer(nameOrTensor), name -> new LinkedHashSet<>());
	}

	/** Has the ops and results that read a key, {@code op:index}, read its value. */
	public void redirect(Map<String, String> tensors) {
		UnaryOperator<String> rename = input -> tensors.getOrDefault(GraphBody.canonical(input), input);
		Set<String> affected = new LinkedHashSet<>();
		tensors.keySet().forEach(tensor -> affected.addAll(readers(tensor)));
		affected.forEach(reader -> put(GraphBody.withInputs(node(reader), rename)));
		this.outputs.replaceAll(rename);
	}

	/** Removes all other ops. Their names stay taken. */
	public void retain(Collection<NodeDef> kept) {
		this.nodes.keySet().retainAll(GraphBody.byName(kept).keySet());
		this.readers = null;
	}

	/** Removes the ops that no result or target needs, and returns the body. */
	public GraphBody prune() {
		GraphBody pruned = body().pruned();
		retain(pruned.nodes());
		return pruned;
	}

	public GraphBody body() {
		return new GraphBody(List.copyOf(this.inputs), List.copyOf(this.nodes.values()), List.copyOf(this.outputs),
				List.copyOf(this.targets), this.attributes);
	}

}
