package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import org.tensorflow.proto.NodeDef;

/**
 * A small tree of float ops to look for in a graph. The two inputs of a sum or a product
 * may come in either order.
 */
@FunctionalInterface
interface Formula {

	/**
	 * Returns each way in which the tensor is such a tree, given what has been found so
	 * far.
	 */
	Stream<Match> match(WorkingGraph graph, String tensor, Match soFar);

	/** Returns the match that ends in this op, if no other op reads a value inside it. */
	default Optional<Match> endingIn(WorkingGraph graph, NodeDef last) {
		return match(graph, WorkingGraph.output(last), new Match(Map.of(), Set.of()))
			.filter(found -> found.ops()
				.stream()
				.allMatch(op -> op.equals(last.getName()) || found.ops().containsAll(graph.readers(op))))
			.findFirst();
	}

	/** Matches any tensor, but the same one wherever the name appears. */
	static Formula any(String name) {
		return (graph, tensor, soFar) -> {
			Map<String, String> tensors = new HashMap<>(soFar.tensors());
			return tensor.equals(tensors.computeIfAbsent(name, key -> tensor))
					? Stream.of(new Match(tensors, soFar.ops())) : Stream.empty();
		};
	}

	/** Matches a small constant. */
	static Formula literal(String name) {
		return (graph, tensor, soFar) -> graph.literal(tensor).isPresent() ? any(name).match(graph, tensor, soFar)
				: Stream.empty();
	}

	/** Matches a scalar that is this number, but for the rounding of a float. */
	static Formula number(double wanted) {
		return (graph, tensor, soFar) -> graph.literal(tensor)
			.filter(value -> value.rank() == 0 && Math.abs(value.toFloat() - wanted) <= 2 * Math.ulp((float) wanted))
			.stream()
			.map(value -> soFar);
	}

	static Formula either(Formula... forms) {
		return (graph, tensor, soFar) -> Arrays.stream(forms).flatMap(form -> form.match(graph, tensor, soFar));
	}

	static Formula plus(Formula a, Formula b) {
		return either(op("AddV2", a, b), op("AddV2", b, a), op("Add", a, b), op("Add", b, a));
	}

	static Formula times(Formula a, Formula b) {
		return either(op("Mul", a, b), op("Mul", b, a));
	}

	/** Matches a product of three factors, however it is grouped. */
	static Formula times(Formula a, Formula b, Formula c) {
		return either(times(times(a, b), c), times(times(a, c), b), times(times(b, c), a));
	}

	static Formula op(String type, Formula... inputs) {
		return (graph, tensor, soFar) -> {
			NodeDef node = graph.producer(tensor);
			if (!node.getOp().equals(type) || !WorkingGraph.isFloat(node) || node.getInputCount() != inputs.length
					|| !graph.isFree(node)) {
				return Stream.empty();
			}
			Set<String> ops = new HashSet<>(soFar.ops());
			ops.add(node.getName());
			Stream<Match> found = Stream.of(new Match(soFar.tensors(), ops));
			for (int i = 0; i < inputs.length; i++) {
				int input = i;
				found = found.flatMap(partial -> inputs[input].match(graph, node.getInput(input), partial));
			}
			return found;
		};
	}

	/**
	 * One place where a formula was found.
	 *
	 * @param tensors the tensor for each name in the formula
	 * @param ops the names of the ops that it consists of
	 */
	record Match(Map<String, String> tensors, Set<String> ops) {

		String tensor(String name) {
			return Objects.requireNonNull(this.tensors.get(name));
		}

	}

}
