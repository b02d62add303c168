package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.optimize.WorkingGraph;
import io.tensorflux.spi.Precision;

/**
 * The table of rules that translate TensorFlow's ops. An op without one stays on
 * TensorFlow.
 */
final class OpRules {

	private static final OpRules ALL = new OpRules();

	private final Map<String, Function<OpTranslation, List<String>>> rules = new HashMap<>();

	private OpRules() {
		ArithmeticRules.addTo(this);
		LayoutRules.addTo(this);
		SelectionRules.addTo(this);
		AxisRules.addTo(this);
		ProductRules.addTo(this);
		WindowRules.addTo(this);
		ResizeRules.addTo(this);
		LayerNormPass.addTo(this);
		ActivationPass.addTo(this);
		RecurrentRule.addTo(this);
	}

	/** Tries each op on a graph that is thrown away. */
	static Predicate<NodeDef> canTranslate(GraphFacts facts) {
		return node -> {
			try {
				translate(new OpTranslation(node, facts, new OnnxWriter(Precision.FLOAT32)));
				return true;
			}
			catch (OpTranslation.UntranslatableException refused) {
				return false;
			}
		};
	}

	static void translate(OpTranslation op) {
		Function<OpTranslation, List<String>> rule = ALL.rules.get(op.node.getOp());
		if (rule == null) {
			throw new OpTranslation.UntranslatableException();
		}
		WorkingGraph graph = op.facts.graph;
		List<String> tensors = graph.outputsOf(op.node);
		// A region is given each tensor that its ops name, even one that a rule does not
		// read.
		for (int i = 0; i < op.inputCount(); i++) {
			OpTranslation.refuseUnless(
					OnnxWriter.TYPES.containsKey(op.type(i)) && (op.shape(i).size() != 0 || op.literal(i).isPresent()));
		}
		for (String result : tensors.subList(0, OpTrait.BATCH_NORM.matches(op.node) ? 1 : tensors.size())) {
			OpTranslation
				.refuseUnless(OnnxWriter.TYPES.containsKey(graph.type(result)) && !graph.shape(result).isUnknown()
						&& Arrays.stream(graph.shape(result).asArray()).noneMatch(length -> length == 0));
		}
		List<String> values = rule.apply(op);
		IntStream.range(0, values.size()).forEach(i -> op.writer.define(tensors.get(i), values.get(i)));
	}

	/** Adds the rule for ops with one output. Their types have spaces between them. */
	void add(String types, Function<OpTranslation, String> rule) {
		addWithOutputs(types, rule.andThen(List::of));
	}

	/** Adds a rule that holds only if the first input has floats. */
	void addForFloats(String types, Function<OpTranslation, String> rule) {
		add(types, op -> {
			OpTranslation.refuseUnless(op.type(0) == DataType.DT_FLOAT);
			return rule.apply(op);
		});
	}

	/**
	 * Adds a rule that holds if the last input has floats, or integers of 32 or 64 bits.
	 */
	void addForNumbers(String types, Function<OpTranslation, String> rule) {
		add(types, op -> {
			OpTranslation.refuseUnless(isNumber(op.type(op.inputCount() - 1)));
			return rule.apply(op);
		});
	}

	void addWithOutputs(String types, Function<OpTranslation, List<String>> rule) {
		Stream.of(types.split(" ")).forEach(type -> this.rules.put(type, rule));
	}

	static boolean isNumber(DataType type) {
		return type == DataType.DT_FLOAT || type == DataType.DT_INT32 || type == DataType.DT_INT64;
	}

}
