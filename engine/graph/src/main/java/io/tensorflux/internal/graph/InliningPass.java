package io.tensorflux.internal.graph;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

/**
 * Puts the ops of each called function in the place of the call. A call stays if the
 * function needs a frame of its own: for XLA, or for a branch or loop in the style of TF
 * 1. Ops keep their names, which hold those of the user's layers, unless a name is taken.
 */
public final class InliningPass {

	/** Calls that are nested deeper than this are taken to be recursive, and stay. */
	private static final int MAX_DEPTH = 64;

	private final Map<String, GraphBody> library;

	private final GraphEditor editor;

	/** The tensor that replaces each output of an inlined call. */
	private final Map<String, String> results = new HashMap<>();

	private InliningPass(Map<String, GraphBody> library, GraphBody body) {
		this.library = library;
		this.editor = new GraphEditor(body);
	}

	public static Program apply(Program program) {
		return program.map(body -> new InliningPass(program.library(), body).inline(body));
	}

	private GraphBody inline(GraphBody body) {
		// The ops are added again, so that a function's ops get the place of its call.
		this.editor.retain(List.of());
		int depth = body.hasOldControlFlow() ? MAX_DEPTH : 0;
		body.nodes().forEach(node -> add(node, depth));
		this.editor.redirect(this.results);
		return this.editor.body();
	}

	private void add(NodeDef original, int depth) {
		NodeDef node = this.library.containsKey(original.getOp()) ? asCallOp(original) : original;
		GraphBody callee = OpTrait.CALL.matches(node) ? this.library.get(Attrs.callee(node, "f")) : null;
		if (callee == null || depth >= MAX_DEPTH || callee.hasOldControlFlow()
				|| callee.nodes().stream().anyMatch(inner -> inner.getOp().startsWith("Xla"))) {
			this.editor.put(node);
		}
		else {
			expand(node, callee, depth + 1);
		}
	}

	/** Inlines a call. A NoOp takes its name, and waits for the function's effects. */
	private void expand(NodeDef call, GraphBody callee, int depth) {
		Map<String, String> own = new HashMap<>();
		callee.nodes().forEach(node -> own.put(node.getName(), this.editor.freeName(node.getName())));
		UnaryOperator<String> rename = input -> input.startsWith("^") ? "^" + own.get(input.substring(1))
				: own.get(GraphBody.producer(input)) + ":" + Port.parse(input).index();
		for (NodeDef node : callee.nodes()) {
			NodeDef.Builder copy = GraphBody.withInputs(node, rename).toBuilder().setName(own.get(node.getName()));
			int position = callee.inputs().indexOf(node.getName());
			if (position >= 0) {
				copy.setOp("Identity")
					.clearAttr()
					.putAttr("T", node.getAttrOrThrow("dtype"))
					.addInput(call.getInput(position));
			}
			if (position >= 0 || node.getInputCount() == 0) {
				copy.addAllInput(GraphBody.controlInputs(call));
			}
			add(copy.build(), depth);
		}
		List<String> effects = new ArrayList<>(callee.targets());
		effects.replaceAll(target -> rename.apply("^" + target));
		effects.addAll(GraphBody.controlInputs(call));
		this.editor.put(GraphBody.node(call.getName(), "NoOp", Map.of(), effects));
		List<DataType> types = OpCatalog.outputTypes(call);
		for (int i = 0; i < types.size(); i++) {
			this.results.put(call.getName() + ":" + i,
					this.editor.add(call.getName() + "/result", "Identity",
							Attrs.map("T", types.get(i), GraphBody.SHAPES, List.of(GraphBody.shape(call, i))),
							rename.apply(callee.outputs().get(i)), "^" + call.getName()));
		}
	}

	/** Old graphs use a function's name as the type of an op. */
	private NodeDef asCallOp(NodeDef node) {
		GraphBody callee = Objects.requireNonNull(this.library.get(node.getOp()));
		Map<String, NodeDef> inner = GraphBody.byName(callee.nodes());
		return GraphBody.node(node.getName(), "StatefulPartitionedCall", Attrs.map("f", Attrs.function(node.getOp()),
				"Tin", types(inner, callee.inputs()), "Tout", types(inner, callee.outputs())), node.getInputList());
	}

	private List<DataType> types(Map<String, NodeDef> inner, List<String> tensors) {
		return tensors.stream().map(Port::parse).map(port -> {
			NodeDef node = GraphBody.find(inner, port.op());
			return OpCatalog.outputTypes(this.library.containsKey(node.getOp()) ? asCallOp(node) : node)
				.get(port.index());
		}).toList();
	}

}
