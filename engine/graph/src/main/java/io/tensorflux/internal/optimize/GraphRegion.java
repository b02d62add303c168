package io.tensorflux.internal.optimize;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.Program;

/**
 * The part of a graph that one back end runs in one call.
 *
 * @param ops its ops in running order, without the constants and resources that they read
 * @param inputs the arguments and the tensors of earlier regions that it is given
 * @param outputs the tensors that it gives
 * @param targets the ops that run even if no output needs them
 * @param isGuest whether the back end that is being tried runs it, and not the one that
 * takes what is left
 */
public record GraphRegion(WorkingGraph graph, List<NodeDef> ops, List<String> inputs, List<String> outputs,
		List<String> targets, boolean isGuest) {

	/** Writes it as a program in the form that a trace has. */
	public FrozenGraph freeze() {
		GraphEditor editor = new GraphEditor(this.graph.nodes().values());
		editor.retain(List.of());
		Map<String, String> arguments = new HashMap<>();
		for (String input : this.inputs) {
			String producer = GraphBody.producer(input);
			String name = this.graph.inputs.contains(producer) ? producer : editor.freeName(producer + "/given");
			arguments.put(input,
					editor.put(GraphBody.placeholder(name, this.graph.type(input), this.graph.shape(input))));
			editor.inputs.add(name);
		}
		Set<String> own = GraphBody.byName(this.ops).keySet();
		List<CapturedState> resources = new ArrayList<>();
		for (NodeDef op : this.ops) {
			GraphBody.dataInputs(op)
				.stream()
				.filter(input -> !arguments.containsKey(input)
						&& !editor.nodes().containsKey(GraphBody.producer(input)))
				.forEach(input -> addSource(editor, input, resources));
			// An op of an earlier region has run already, so nothing need wait for it.
			editor.put(op.toBuilder()
				.putAttr(GraphBody.SHAPES, Attrs.of(this.graph.outputsOf(op).stream().map(this.graph::shape).toList()))
				.clearInput()
				.addAllInput(op.getInputList()
					.stream()
					.filter(input -> !input.startsWith("^") || own.contains(GraphBody.producer(input)))
					.map(input -> arguments.getOrDefault(input, input))
					.toList())
				.build());
		}
		editor.outputs.addAll(this.outputs);
		editor.targets.addAll(this.targets);
		return new FrozenGraph(new Program(editor.body(), this.graph.library), resources);
	}

	/** Adds a small constant as an op, and a large one or a table as a further input. */
	private void addSource(GraphEditor editor, String tensor, List<CapturedState> resources) {
		NodeDef source = this.graph.node(tensor);
		FrozenValue constant = this.graph.constant(tensor).orElse(null);
		if (constant != null && constant.literal() != null) {
			editor.put(source.toBuilder().putAllAttr(Attrs.constant(constant.literal())).build());
			return;
		}
		editor.put((constant != null) ? GraphBody.placeholder(source.getName(), constant.type(), constant.shape())
				: source);
		editor.inputs.add(source.getName());
		resources.add(Objects
			.requireNonNull((constant != null) ? constant.stored() : this.graph.resources.get(source.getName())));
	}

}
