package io.tensorflux.internal.onnx;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.optimize.WorkingGraph;

/**
 * Reads the arithmetic on floats around an op as a {@link Polynomial} of tensors.
 * <p>
 * So the passes find a layer by what it computes, and not by the names of its ops.
 */
record Formulas(WorkingGraph graph) {

	/** No layer's formula is nested deeper, and the terms multiply with each level. */
	private static final int MAX_DEPTH = 6;

	private static final int MAX_TERMS = 8;

	/** Returns the name that stands for one over a tensor. */
	static String inverse(String tensor) {
		return "1/" + tensor;
	}

	/**
	 * Expands a tensor until it reaches those leaves, or an op that is not arithmetic.
	 */
	Polynomial expand(String tensor, Set<String> leaves) {
		return expand(tensor, leaves, MAX_DEPTH);
	}

	/** Returns the tensors from which an op is a few steps away, the nearest first. */
	List<String> before(NodeDef op) {
		return nearby(op, node -> GraphBody.dataInputs(node).stream());
	}

	/** Returns the tensors that are a few steps after an op, the nearest first. */
	List<String> after(NodeDef op) {
		return nearby(op, node -> this.graph.readers(node.getName()).stream().map(reader -> reader + ":0"));
	}

	private List<String> nearby(NodeDef op, Function<NodeDef, Stream<String>> step) {
		List<String> found = new ArrayList<>();
		List<String> latest = step.apply(op).toList();
		for (int depth = 0; depth < MAX_DEPTH; depth++) {
			found.addAll(latest);
			latest = latest.stream()
				.map(this.graph::node)
				.filter(Formulas::isArithmetic)
				.flatMap(step)
				.distinct()
				.toList();
		}
		return found.stream().distinct().toList();
	}

	private static boolean isArithmetic(NodeDef node) {
		return WorkingGraph.isFloat(node) && node.getOp().matches("Add|AddV2|Sub|Mul|Neg|Square|Pow|RealDiv");
	}

	private Polynomial expand(String tensor, Set<String> leaves, int depth) {
		NodeDef node = this.graph.node(tensor);
		Optional<Tensor> number = this.graph.literal(tensor)
			.filter(value -> value.size() == 1 && value.type() == DType.FLOAT32);
		if (number.isPresent()) {
			return Polynomial.of(number.get().toDoubleArray()[0]);
		}
		if (depth == 0 || leaves.contains(tensor) || !isArithmetic(node)) {
			return Polynomial.named(tensor);
		}
		List<Polynomial> inputs = GraphBody.dataInputs(node)
			.stream()
			.map(input -> expand(input, leaves, depth - 1))
			.toList();
		Polynomial first = inputs.get(0);
		Polynomial last = inputs.get(inputs.size() - 1);
		Polynomial result = switch (node.getOp()) {
			case "Sub" -> first.minus(last);
			case "Mul", "Square" -> first.times(last);
			case "Neg" -> first.times(-1);
			case "Pow" -> last.equals(Polynomial.of(3)) ? first.times(first).times(first) : Polynomial.named(tensor);
			case "RealDiv" -> first.times(last.constant()
				.map(divisor -> Polynomial.of(1 / divisor))
				.orElse(Polynomial.named(inverse(node.getInput(1)))));
			default -> first.plus(last);
		};
		return (result.terms().size() <= MAX_TERMS) ? result : Polynomial.named(tensor);
	}

}
