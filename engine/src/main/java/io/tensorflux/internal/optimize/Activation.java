package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

import org.tensorflow.proto.NodeDef;

import static io.tensorflux.internal.optimize.Formula.any;
import static io.tensorflux.internal.optimize.Formula.either;
import static io.tensorflux.internal.optimize.Formula.number;
import static io.tensorflux.internal.optimize.Formula.op;
import static io.tensorflux.internal.optimize.Formula.plus;
import static io.tensorflux.internal.optimize.Formula.times;

/**
 * The activations that kernels can apply to their own results, with the ways in which
 * Keras writes them.
 */
enum Activation {

	RELU("Relu"), RELU6("Relu6"), ELU("Elu"), TANH("Tanh"), SIGMOID("Sigmoid"), SWISH("_MklSwish"),
	HARD_SWISH("_FusedHardSwish"), GELU("GeluExact"), TANH_GELU("GeluApproximate");

	/** Its name in a kernel's list of fused ops. */
	final String fusedName;

	Activation(String fusedName) {
		this.fusedName = fusedName;
	}

	/**
	 * Finds the activations of a graph, by the tensor that each is applied to. Where one
	 * holds another, the larger one counts.
	 */
	static Map<String, Use> findAll(WorkingGraph graph) {
		Map<Activation, Formula> formulas = new EnumMap<>(Activation.class);
		Arrays.stream(values()).forEach(activation -> formulas.put(activation, activation.formula()));
		Map<String, Use> uses = new HashMap<>();
		graph.forEach(Set.of("Relu", "Relu6", "Elu", "Tanh", "Sigmoid", "Mul", "RealDiv"),
				last -> formulas.forEach((activation, formula) -> formula.endingIn(graph, last)
					.ifPresent(match -> uses.put(match.tensor("x"), new Use(activation, last, match)))));
		return uses;
	}

	Formula formula() {
		Formula x = any("x");
		return switch (this) {
			case RELU, RELU6, ELU, TANH, SIGMOID -> op(this.fusedName, x);
			case SWISH -> times(x, op("Sigmoid", either(x, times(number(1), x))));
			case HARD_SWISH -> {
				Formula clipped = op("Relu6", plus(x, number(3)));
				yield either(times(x, clipped, number(1.0 / 6)), times(x, op("RealDiv", clipped, number(6))),
						op("RealDiv", times(x, clipped), number(6)));
			}
			case GELU ->
				times(number(0.5), x, either(op("Erfc", times(op("Neg", x), number(Math.sqrt(0.5)))), plus(number(1),
						op("Erf", either(op("RealDiv", x, number(Math.sqrt(2))), times(x, number(Math.sqrt(0.5))))))));
			case TANH_GELU -> times(number(0.5), x, plus(number(1), op("Tanh",
					times(number(Math.sqrt(2 / Math.PI)), plus(x, times(number(0.044715), op("Pow", x, number(3))))))));
		};
	}

	/** One activation in a graph, which ends in that op. */
	record Use(Activation activation, NodeDef last, Formula.Match match) {
	}

}
