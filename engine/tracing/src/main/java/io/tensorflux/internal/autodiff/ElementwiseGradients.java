package io.tensorflux.internal.autodiff;

import java.util.function.Function;

import org.tensorflow.Output;

/**
 * Rules for ops that work element by element. Formulas that are equal on paper differ at
 * zeros and infinities, so each is written in the order in which Python computes it.
 */
final class ElementwiseGradients {

	private static final double SELU_SCALE = 1.0507009873554805;

	private static final double SELU_ALPHA = 1.6732632423543772;

	private ElementwiseGradients() {
	}

	static void addTo(GradientTable rules) {
		rules.only("Identity Snapshot EnsureShape AddN ReadVariableOp", BackwardStep::dy);
		rules.only("CheckNumerics CheckNumericsV2",
				g -> g.start(g.node.opType(), g.dy())
					.attr("message",
							"The gradient at the check '" + g.node.attribute("message").getS().toStringUtf8()
									+ "' is not finite")
					.first());
		rules.only("Cast", g -> g.cast(g.dy(), g.x().dataType()));
		rules.only("Neg", g -> g.op("Neg", g.dy()));
		slope(rules, "Abs", g -> g.op("Sign", g.x()));
		slope(rules, "Square", g -> g.add(g.x(), g.x()));

		slope(rules, "Exp", BackwardStep::y);
		slope(rules, "Expm1", g -> g.op("Exp", g.x()));
		slope(rules, "Log", g -> g.op("Reciprocal", g.x()));
		slope(rules, "Log1p", g -> g.op("Reciprocal", g.add(g.x(), g.number(1))));
		slope(rules, "Sin", g -> g.op("Cos", g.x()));
		slope(rules, "Cos", g -> g.op("Neg", g.op("Sin", g.x())));
		slope(rules, "Tan", g -> g.op("Square", g.op("Reciprocal", g.op("Cos", g.x()))));
		slope(rules, "Sinh", g -> g.op("Cosh", g.x()));
		slope(rules, "Cosh", g -> g.op("Sinh", g.x()));
		slope(rules, "Asin", ElementwiseGradients::arcSineSlope);
		slope(rules, "Acos", g -> g.op("Neg", arcSineSlope(g)));
		slope(rules, "Atan", g -> g.op("Reciprocal", g.add(g.number(1), g.op("Square", g.x()))));
		rules.only("Asinh", g -> g.div(g.dy(), g.op("Cosh", g.y())));
		rules.only("Acosh", g -> g.div(g.dy(), g.op("Sinh", g.y())));
		slope(rules, "Atanh", g -> g.op("Reciprocal", g.sub(g.number(1), g.op("Square", g.x()))));
		slope(rules, "Erf", g -> bell(g, 2));
		slope(rules, "Erfc", g -> bell(g, -2));
		poles(rules);
		activations(rules);
		arithmetic(rules);
	}

	/**
	 * These slopes are infinite at zero. TensorFlow's kernels give zero there if the
	 * gradient that arrives is zero, where a product would give NaN.
	 */
	private static void poles(GradientTable rules) {
		rules.only("Sqrt Rsqrt Reciprocal", g -> g.op(g.node.opType() + "Grad", g.y(), g.dy()));
		rules.each("SqrtGrad", (g, i) -> g.mul(g.div(g.dy(), g.x()), (i == 0) ? g.op("Neg", g.y()) : g.number(0.5)));
		rules.each("RsqrtGrad",
				(g, i) -> (i == 0) ? g.mul(g.mul(g.mul(g.number(-1.5), g.dy()), g.x(1)), g.op("Square", g.x()))
						: g.op("RsqrtGrad", g.x(), g.dy()));
		rules.each("ReciprocalGrad", (g, i) -> (i == 0) ? g.mul(g.mul(g.mul(g.number(-2), g.dy()), g.x(1)), g.x())
				: g.op("ReciprocalGrad", g.x(), g.dy()));
	}

	private static Output<?> arcSineSlope(BackwardStep g) {
		return g.op("Reciprocal", g.op("Sqrt", g.sub(g.number(1), g.op("Square", g.x()))));
	}

	private static Output<?> bell(BackwardStep g, double factor) {
		return g.mul(g.number(factor / Math.sqrt(Math.PI)), g.op("Exp", g.op("Neg", g.op("Square", g.x()))));
	}

	private static void activations(GradientTable rules) {
		slope(rules, "Tanh", g -> g.sub(g.number(1), g.op("Square", g.y())));
		slope(rules, "Sigmoid", g -> g.mul(g.y(), g.sub(g.number(1), g.y())));
		slope(rules, "Softplus", g -> g.op("Sigmoid", g.x()));
		slope(rules, "Softsign", g -> g.op("Square", g.op("Reciprocal", g.add(g.number(1), g.op("Abs", g.x())))));
		slope(rules, "Elu",
				g -> g.op("SelectV2", g.op("Less", g.y(), g.number(0)), g.add(g.y(), g.number(1)), g.number(1)));
		slope(rules, "Selu", g -> g.op("SelectV2", g.op("Less", g.y(), g.number(0)),
				g.add(g.y(), g.number(SELU_SCALE * SELU_ALPHA)), g.number(SELU_SCALE)));
		slope(rules, "LeakyRelu",
				g -> g.op("SelectV2", positive(g), g.number(1), g.number(g.node.attribute("alpha").getF())));
		rules.only("Relu Relu6", g -> g.op(g.node.opType() + "Grad", g.dy(), g.y()));
		rules.each("ReluGrad Relu6Grad",
				(g, i) -> (i == 0) ? g.op(g.node.opType(), g.dy(), g.x(1)) : g.zerosLike(g.x(1)));
	}

	private static void arithmetic(GradientTable rules) {
		rules.broadcasting("Add AddV2", (g, i) -> g.dy());
		rules.broadcasting("Sub", (g, i) -> (i == 0) ? g.dy() : g.op("Neg", g.dy()));
		rules.broadcasting("Mul", (g, i) -> g.mul(g.dy(), g.x(1 - i)));
		rules.broadcasting("MulNoNan",
				(g, i) -> (i == 0) ? g.op("MulNoNan", g.dy(), g.x(1)) : g.op("MulNoNan", g.x(), g.dy()));
		rules.broadcasting("Atan2", (g, i) -> g.mul(g.div(g.dy(), g.add(g.op("Square", g.x()), g.op("Square", g.x(1)))),
				(i == 0) ? g.x(1) : g.op("Neg", g.x())));
		rules.broadcasting("FloorMod",
				(g, i) -> (i == 0) ? g.dy() : g.mul(g.dy(), g.op("Neg", g.op("FloorDiv", g.x(), g.x(1)))));
		rules.each("Select", (g, i) -> (i == 1) ? g.op("Select", g.x(), g.dy(), g.zerosLike(g.dy()))
				: g.op("Select", g.x(), g.zerosLike(g.dy()), g.dy()));
		rules.broadcasting("Div RealDiv DivNoNan", (g, i) -> (i == 0) ? g.op(g.node.opType(), g.dy(), g.x(1))
				: g.mul(g.dy(), g.op(g.node.opType(), g.op("Neg", g.y()), g.x(1))));
		rules.broadcasting("SquaredDifference", (g, i) -> g.mul(g.mul(g.number(2), g.dy()), g.sub(g.x(i), g.x(1 - i))));
		rules.broadcasting("Xlogy", (g, i) -> g.mul(g.dy(),
				(i == 0) ? g.op("Xlogy", oneUnlessZero(g), g.x(1)) : g.op("Xdivy", g.x(), g.x(1))));
		rules.broadcasting("Xdivy", (g, i) -> g.mul(g.dy(), (i == 0) ? g.op("Xdivy", oneUnlessZero(g), g.x(1))
				: g.op("Xdivy", g.op("Neg", g.x()), g.op("Square", g.x(1)))));
		rules.broadcasting("Pow",
				(g, i) -> (i == 0) ? g.mul(g.mul(g.dy(), g.x(1)), g.op("Pow", g.x(), g.sub(g.x(1), g.number(1))))
						: g.mul(g.mul(g.dy(), g.y()), g.op("Log", g.op("SelectV2", positive(g), g.x(), g.number(1)))));
		// A tie goes to the first input and a NaN to the second, as in TensorFlow.
		rules.broadcasting("Maximum", (g, i) -> g.where(g.op("GreaterEqual", g.x(), g.x(1)), i == 0));
		rules.broadcasting("Minimum", (g, i) -> g.where(g.op("LessEqual", g.x(), g.x(1)), i == 0));
		rules.broadcasting("SelectV2", (g, i) -> g.where(g.x(), i == 1));
		rules.broadcasting("ClipByValue",
				(g, i) -> g.where((i == 0) ? g.op("LogicalOr", clipped(g, 1), clipped(g, 2)) : clipped(g, i), i != 0));
	}

	/** Tells where the value lies beyond the bound at that position of the inputs. */
	private static Output<?> clipped(BackwardStep g, int bound) {
		return g.op((bound == 1) ? "Less" : "Greater", g.x(), g.x(bound));
	}

	private static Output<?> oneUnlessZero(BackwardStep g) {
		return g.cast(g.op("NotEqual", g.x(), g.number(0)), g.y().dataType());
	}

	private static void slope(GradientTable rules, String types, Function<BackwardStep, Output<?>> derivative) {
		rules.only(types, g -> g.mul(g.dy(), derivative.apply(g)));
	}

	private static Output<?> positive(BackwardStep g) {
		return g.op("Greater", g.x(), g.number(0));
	}

}
