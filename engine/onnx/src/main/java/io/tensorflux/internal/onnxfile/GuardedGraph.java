package io.tensorflux.internal.onnxfile;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import io.tensorflux.DType;
import io.tensorflux.internal.onnx.proto.OnnxAttribute;
import io.tensorflux.internal.onnx.proto.OnnxGraph;
import io.tensorflux.internal.onnx.proto.OnnxNode;
import io.tensorflux.internal.onnx.proto.OnnxValueInfo;

/**
 * A user's graph with checks in front of the ops that could end the process, also in its
 * branches and loops. {@link GuardRules} says which those are.
 */
final class GuardedGraph {

	/** The rank of their results is known once they have run. */
	private static final Set<String> CHECKS_RANK = OnnxMessages
		.ops("Conv ConvInteger ConvTranspose QLinearConv AveragePool MaxPool LpPool LSTM GRU RNN");

	/** What to tell the caller when a check fails, by its number. */
	final List<String> messages = new ArrayList<>();

	final OnnxGraph graph;

	private final long limit;

	GuardedGraph(OnnxGraph saved, long limit) {
		this.limit = limit;
		Map<String, ValueOrigin> values = new HashMap<>();
		saved.getInputList()
			.forEach(input -> values.put(input.getName(),
					new ValueOrigin(OnnxMessages.type(input), true, OnnxMessages.shape(input).isUnknown(), null)));
		this.graph = guard(saved, values);
	}

	/** Adds what it learns about the graph's values to the map. */
	private OnnxGraph guard(OnnxGraph saved, Map<String, ValueOrigin> values) {
		values.put("", ValueOrigin.ABSENT);
		saved.getInitializerList().forEach(weight -> values.put(weight.getName(), ValueOrigin.of(weight)));
		Map<String, OnnxValueInfo> noted = new HashMap<>();
		Stream.concat(saved.getValueInfoList().stream(), saved.getOutputList().stream())
			.forEach(value -> noted.put(value.getName(), value));
		OnnxGraph.Builder result = saved.toBuilder().clearNode();
		for (OnnxNode node : saved.getNodeList()) {
			AttributeChecks.check(node);
			List<ValueOrigin> inputs = find(node.getInputList().stream(), values);
			OnnxNode.Builder withBodies = node.toBuilder();
			List<ValueOrigin> bodyResults = List.of();
			for (OnnxAttribute.Builder attribute : withBodies.getAttributeBuilderList()) {
				if (attribute.hasG()) {
					Map<String, ValueOrigin> inner = bodyInputs(node, attribute.getG(), inputs, values);
					attribute.setG(guard(attribute.getG(), inner));
					bodyResults = find(attribute.getG().getOutputList().stream().map(OnnxValueInfo::getName), inner);
				}
			}
			GuardedOp op = new GuardedOp(withBodies.build(), inputs, this.messages, this.limit);
			GuardRules.apply(op);
			result.addAllNode(op.nodes());
			for (int i = 0; i < node.getOutputCount(); i++) {
				ValueOrigin origin = ValueOrigin.of(node, i, inputs, bodyResults);
				if (CHECKS_RANK.contains(node.getOpType())) {
					origin = new ValueOrigin(origin.type(), origin.isChosen(), false, null);
				}
				OnnxValueInfo note = noted.get(node.getOutput(i));
				values.putIfAbsent(node.getOutput(i),
						(origin.type() == null && note != null) ? origin.withType(OnnxMessages.type(note)) : origin);
			}
		}
		return result.build();
	}

	/** A loop's body takes the number of the round, and then what the loop does. */
	private static Map<String, ValueOrigin> bodyInputs(OnnxNode node, OnnxGraph body, List<ValueOrigin> given,
			Map<String, ValueOrigin> outer) {
		Map<String, ValueOrigin> values = new HashMap<>(outer);
		body.getNodeList().forEach(inner -> inner.getOutputList().forEach(values::remove));
		for (int i = 0; i < body.getInputCount(); i++) {
			DType passed = (i == 0 && node.getOpType().equals("Loop")) ? DType.INT64
					: (body.getInputCount() == given.size()) ? given.get(i).type() : null;
			values.put(body.getInput(i).getName(),
					ValueOrigin.UNKNOWN.withType(passed).withType(OnnxMessages.type(body.getInput(i))));
		}
		return values;
	}

	private static List<ValueOrigin> find(Stream<String> names, Map<String, ValueOrigin> values) {
		return names.map(name -> values.getOrDefault(name, ValueOrigin.UNKNOWN)).toList();
	}

}
