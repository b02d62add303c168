package io.tensorflux.internal.graph;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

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

	private final List<NodeDef> nodes = new ArrayList<>();

	private final Map<String, Integer> names = new HashMap<>();

	/** What stands for each output of a call that is gone. */
	private final Map<String, String> results = new HashMap<>();

	private InliningPass(Map<String, GraphBody> library) {
		this.library = library;
	}

	public static Program apply(Program program) {
		return program.map(body -> new InliningPass(program.library()).inline(body));
	}

	/** Tells whether the ops include a branch or loop in the style of TF 1. */
	public static boolean hasOldControlFlow(GraphBody body) {
		return body.nodes().stream().anyMatch(node -> node.getOp().matches("(Ref)?(Switch|Merge|Enter)"));
	}

	private GraphBody inline(GraphBody body) {
		body.nodes().forEach(node -> this.names.put(node.getName(), 0));
		boolean keepCalls = hasOldControlFlow(body);
		body.nodes().forEach(node -> add(node, keepCalls ? MAX_DEPTH : 0));
		UnaryOperator<String> rename = input -> input.startsWith("^") ? input
				: this.results.getOrDefault(GraphBody.canonical(input), input);
		return new GraphBody(body.inputs(),
				this.nodes.stream().map(node -> GraphBody.withInputs(node, rename)).toList(),
				body.outputs().stream().map(rename).toList(), body.targets(), body.attributes());
	}

	private void add(NodeDef original, int depth) {
		NodeDef node = this.library.containsKey(original.getOp()) ? asCallOp(original) : original;
		GraphBody callee = node.getOp().endsWith("PartitionedCall")
				? this.library.get(node.getAttrOrThrow("f").getFunc().getName()) : null;
		if (callee == null || depth >= MAX_DEPTH || hasOldControlFlow(callee)
				|| callee.nodes().stream().anyMatch(inner -> inner.getOp().startsWith("Xla"))) {
			this.nodes.add(node);
		}
		else {
			expand(node, callee, depth + 1);
		}
	}

	/** The call's name goes to an op that waits for all of the function's effects. */
	private void expand(NodeDef call, GraphBody callee, int depth) {
		Map<String, String> own = new HashMap<>();
		callee.nodes().forEach(node -> own.put(node.getName(), unique(node.getName())));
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
		List<String> effects = Stream
			.concat(callee.targets().stream().map(target -> rename.apply("^" + target)),
					GraphBody.controlInputs(call).stream())
			.toList();
		this.nodes.add(GraphBody.node(call.getName(), "NoOp", Map.of(), effects));
		List<DataType> types = FunctionDefs.outputTypes(call);
		for (int i = 0; i < types.size(); i++) {
			String name = unique(call.getName() + "/result");
			this.nodes.add(GraphBody.node(name, "Identity",
					Attrs.map("T", types.get(i), GraphBody.SHAPES, List.of(GraphBody.shape(call, i))),
					List.of(rename.apply(callee.outputs().get(i)), "^" + call.getName())));
			this.results.put(call.getName() + ":" + i, name + ":0");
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
			return FunctionDefs.outputTypes(this.library.containsKey(node.getOp()) ? asCallOp(node) : node)
				.get(port.index());
		}).toList();
	}

	private String unique(String wanted) {
		String name = wanted;
		while (this.names.putIfAbsent(name, 0) != null) {
			name = wanted + "_" + this.names.merge(wanted, 1, Integer::sum);
		}
		return name;
	}

}
