package io.tensorflux.internal.graph;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import org.tensorflow.proto.NodeDef;

/**
 * Has a gather read its rows straight from the variable. Keras 3 reads a whole embedding
 * table and then gathers from it, which copies the table in each step once it is trained.
 * This pass moves reads, so it leaves a program that writes state alone.
 */
public final class RowReadsPass {

	private final Map<String, NodeDef> nodes;

	private RowReadsPass(GraphBody body) {
		this.nodes = GraphBody.byName(body.nodes());
	}

	public static Program apply(Program program) {
		return Effects.of(program).stateWriter().isPresent() ? program
				: program.map(body -> new RowReadsPass(body).rewrite(body));
	}

	/** Nothing waits for a read afterwards, so that an unused one is dropped. */
	private GraphBody rewrite(GraphBody body) {
		GraphEditor editor = new GraphEditor(body.mapNodes(node -> withoutWaitingForReads(fromVariable(node))));
		editor.targets.removeIf(this::isRead);
		return editor.prune();
	}

	private NodeDef fromVariable(NodeDef node) {
		boolean gather = node.getOp().equals("GatherV2");
		if (!gather && !node.getOp().equals("Shape")) {
			return node;
		}
		NodeDef read = source(node.getInput(0));
		if (!isRead(read.getName()) || (gather && !takesWholeRows(node))) {
			return node;
		}
		NodeDef.Builder direct = node.toBuilder().setInput(0, read.getInput(0)).removeAttr("T");
		if (!gather) {
			return direct.setOp("VariableShape").build();
		}
		List<String> inputs = new ArrayList<>(direct.getInputList());
		inputs.remove(2);
		direct.removeAttr("Tparams").removeAttr("Taxis").putAttr("dtype", read.getAttrOrThrow("dtype"));
		return direct.setOp("ResourceGather").clearInput().addAllInput(inputs).build();
	}

	private boolean takesWholeRows(NodeDef gather) {
		NodeDef axis = source(gather.getInput(2));
		return Attrs.get(gather, "batch_dims").getI() == 0 && axis.getOp().equals("Const")
				&& Attrs.valueOf(axis).toLong() == 0;
	}

	private NodeDef withoutWaitingForReads(NodeDef node) {
		Stream<String> kept = node.getInputList().stream().filter(input -> !input.startsWith("^") || !isRead(input));
		return node.toBuilder().clearInput().addAllInput(kept.toList()).build();
	}

	private boolean isRead(String op) {
		return GraphBody.find(this.nodes, op).getOp().equals("ReadVariableOp");
	}

	private NodeDef source(String tensor) {
		return GraphBody.find(this.nodes, GraphBody.source(this.nodes, tensor));
	}

}
