package io.tensorflux.internal.optimize;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;

/**
 * Finds the arithmetic whose last bit decides a bucket, a comparison or a class.
 * TensorFlow does not run even the saved graph as it is written: it multiplies by the
 * reciprocal of a constant divisor, and merges constants, but leaves variables alone.
 * Round inputs often land just on an edge, and no made-up input does. So these ops stay
 * on TensorFlow, and their variables do not become literals.
 */
final class DecidingArithmetic {

	private static final Pattern STEPS = Pattern.compile("Floor|Ceil|Round|Rint|Sign|FloorDiv|FloorMod|Mod");

	private static final Pattern MONOTONIC = Pattern.compile("Acosh?|Asinh?|Atanh?|Ceil|Elu|Erfc?|Exp|Expm1|Floor|Log"
			+ "|Log1p|Relu6?|Rint|Rsqrt|Selu|Sigmoid|Sign|Sinh|Softplus|Softsign|Sqrt|Tanh");

	private final Set<String> arithmetic = new HashSet<>();

	private final Set<String> sources = new HashSet<>();

	/**
	 * Looks at a graph's ops, in running order.
	 * @param types gives the types of an op's outputs
	 */
	DecidingArithmetic(List<NodeDef> ops, Function<NodeDef, List<DataType>> types) {
		// After a layer, a value lands on an edge only by chance.
		Set<String> afterLayers = new HashSet<>();
		Set<String> steps = new HashSet<>();
		for (NodeDef op : ops) {
			if (STEPS.matcher(op.getOp()).matches()
					|| types.apply(op).stream().allMatch(DecidingArithmetic::isDiscrete)) {
				steps.add(op.getName());
			}
			else if (isLayer(op) || producers(op).anyMatch(afterLayers::contains)) {
				afterLayers.add(op.getName());
			}
		}
		Set<String> beforeSteps = new HashSet<>();
		for (int i = ops.size() - 1; i >= 0; i--) {
			NodeDef op = ops.get(i);
			boolean decides = beforeSteps.contains(op.getName()) && !afterLayers.contains(op.getName());
			if ((decides || steps.contains(op.getName())) && !op.getOp().matches("ShapeN?|Size|Rank|Assert")) {
				producers(op).forEach(beforeSteps::add);
			}
			if (decides && WorkingGraph.isFloat(op)
					&& (OpTrait.SCALES.matches(op) || OpTrait.SHIFTS.matches(op) || op.getOp().equals("Sqrt"))) {
				this.arithmetic.add(op.getName());
			}
			if (this.arithmetic.contains(op.getName())
					|| (this.sources.contains(op.getName()) && !steps.contains(op.getName()))) {
				producers(op).forEach(this.sources::add);
			}
		}
	}

	/** Returns the names of the ops that no other back end may run. */
	static Set<String> opsForTensorFlow(WorkingGraph graph) {
		List<NodeDef> ops = graph.inRunningOrder();
		Set<String> names = new DecidingArithmetic(ops,
				op -> graph.outputsOf(op).stream().map(graph::type).toList()).arithmetic;
		// TensorFlow picks the best score before an activation that nothing else reads.
		// So it tells apart the scores that the activation would make equal.
		ops.stream()
			.filter(op -> MONOTONIC.matcher(op.getOp()).matches())
			.forEach(activation -> graph.soleReader(activation)
				.filter(reader -> reader.getOp().matches("Arg(Max|Min)"))
				.ifPresent(choice -> names.addAll(List.of(activation.getName(), choice.getName()))));
		return names;
	}

	/** Tells whether an op's value goes into such arithmetic. */
	boolean isFedBy(String op) {
		return this.sources.contains(op);
	}

	/** The guards take an L2Loss, whose last bits decide nothing. */
	private static boolean isLayer(NodeDef op) {
		return OpTrait.PRODUCT.matches(op) || OpTrait.LOOP.matches(op) || FusedBounds.of(op).isPresent()
				|| op.getOp().equals("L2Loss");
	}

	private static boolean isDiscrete(DataType type) {
		return DType.find(type).filter(known -> !known.isFloating()).isPresent();
	}

	private static Stream<String> producers(NodeDef op) {
		return GraphBody.dataInputs(op).stream().map(GraphBody::producer);
	}

}
