package io.tensorflux.internal.graph;

import java.util.Map;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.support.TensorProtos;

/**
 * Has a gather read its rows straight from the variable. Keras 3 reads a whole embedding
 * table and then gathers from it, which copies the table in each step once it is trained.
 * This moves reads, so it leaves a program that writes state alone.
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

	private GraphBody rewrite(GraphBody body) {
		return new GraphBody(body.inputs(),
				body.nodes().stream().map(this::fromVariable).map(this::withoutWaitingForReads).toList(),
				body.outputs(), body.targets().stream().filter(target -> !isRead(target)).toList(), body.attributes())
			.pruned();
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
		return direct.setOp("ResourceGather")
			.clearInput()
			.addInput(read.getInput(0))
			.addInput(node.getInput(1))
			.addAllInput(GraphBody.controlInputs(node))
			.removeAttr("Tparams")
			.removeAttr("Taxis")
			.putAttr("dtype", read.getAttrOrThrow("dtype"))
			.build();
	}

	private boolean takesWholeRows(NodeDef gather) {
		NodeDef axis = source(gather.getInput(2));
		return gather.getAttrOrDefault("batch_dims", AttrValue.getDefaultInstance()).getI() == 0
				&& axis.getOp().equals("Const")
				&& TensorProtos.fromProto(axis.getAttrOrThrow("value").getTensor()).toLong() == 0;
	}

	private NodeDef withoutWaitingForReads(NodeDef node) {
		return node.toBuilder()
			.clearInput()
			.addAllInput(node.getInputList()
				.stream()
				.filter(input -> !input.startsWith("^") || !isRead(input.substring(1)))
				.toList())
			.build();
	}

	private boolean isRead(String name) {
		return GraphBody.find(this.nodes, name).getOp().equals("ReadVariableOp");
	}

	private NodeDef source(String tensor) {
		return GraphBody.find(this.nodes, GraphBody.producer(GraphBody.source(this.nodes, tensor)));
	}

}
