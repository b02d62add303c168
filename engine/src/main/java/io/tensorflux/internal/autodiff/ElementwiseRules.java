package io.tensorflux.internal.autodiff;

import java.util.function.Function;

import org.tensorflow.Output;

/** Rules for ops that work element by element. */
final class ElementwiseRules {

	private static final double SELU_SCALE = 1.0507009873554805;

	private static final double SELU_ALPHA = 1.6732632423543772;

	private ElementwiseRules() {
	}

	static void addTo(Rules.Table rules) {
		rules.only("Identity Snapshot EnsureShape CheckNumerics CheckNumericsV2 AddN ReadVariableOp", Step::dy);
		rules.only("Cast", g -> g.cast(g.dy(), g.x().dataType()));
		rules.only("Neg", g -> g.op("Neg", g.dy()));
		slope(rules, "Abs", g -> g.op("Sign", g.x()));
		slope(rules, "Square", g -> g.add(g.x(), g.x()));
		slope(rules, "Sqrt", g -> g.div(g.number(0.5), g.y()));
		slope(rules, "Rsqrt", g -> g.mul(g.number(-0.5), g.mul(g.y(), g.op("Square", g.y()))));
		slope(rules, "Reciprocal", g -> g.op("Neg", g.op("Square", g.y())));
		slope(rules, "Exp", Step::y);
		slope(rules, "Expm1", g -> g.op("Exp", g.x()));
		rules.only("Log", g -> g.div(g.dy(), g.x()));
		rules.only("Log1p", g -> g.div(g.dy(), g.add(g.x(), g.number(1))));
		slope(rules, "Sin", g -> g.op("Cos", g.x()));
		slope(rules, "Cos", g -> g.op("Neg", g.op("Sin", g.x())));
		slope(rules, "Tan", g -> g.add(g.number(1), g.op("Square", g.y())));
		slope(rules, "Sinh", g -> g.op("Cosh", g.x()));
		slope(rules, "Cosh", g -> g.op("Sinh", g.x()));
		slope(rules, "Asin", g -> g.op("Reciprocal", g.op("Cos", g.y())));
		slope(rules, "Acos", g -> g.div(g.number(-1), g.op("Sin", g.y())));
		slope(rules, "Atan", g -> g.op("Reciprocal", g.add(g.number(1), g.op("Square", g.x()))));
		slope(rules, "Asinh", g -> g.op("Reciprocal", g.op("Cosh", g.y())));
		slope(rules, "Acosh", g -> g.op("Reciprocal", g.op("Sinh", g.y())));
		slope(rules, "Atanh", g -> g.op("Reciprocal", g.sub(g.number(1), g.op("Square", g.x()))));
		slope(rules, "Erf", g -> bell(g, 2));
		slope(rules, "Erfc", g -> bell(g, -2));
		activations(rules);
		arithmetic(rules);
	}

	private static Output<?> bell(Step g, double factor) {
		return g.mul(g.number(factor / Math.sqrt(Math.PI)), g.op("Exp", g.op("Neg", g.op("Square", g.x()))));
	}

	private static void activations(Rules.Table rules) {
		slope(rules, "Tanh", g -> g.sub(g.number(1), g.op("Square", g.y())));
		slope(rules, "Sigmoid", g -> g.mul(g.y(), g.sub(g.number(1), g.y())));
		slope(rules, "Softplus", g -> g.op("Sigmoid", g.x()));
		slope(rules, "Softsign", g -> g.op("Square", g.sub(g.number(1), g.op("Abs", g.y()))));
		slope(rules, "Elu", g -> g.op("SelectV2", positive(g), g.number(1), g.add(g.y(), g.number(1))));
		slope(rules, "Selu", g -> g.op("SelectV2", positive(g), g.number(SELU_SCALE),
				g.add(g.y(), g.number(SELU_SCALE * SELU_ALPHA))));
		slope(rules, "LeakyRelu",
				g -> g.op("SelectV2", positive(g), g.number(1), g.number(g.node.attribute("alpha").getF())));
		rules.only("Relu6", g -> g.where(g.op("LogicalAnd", positive(g), g.op("Less", g.x(), g.number(6)))));
		rules.only("Relu", g -> g.op("ReluGrad", g.dy(), g.y()));
		rules.each("ReluGrad", (g, i) -> (i == 0) ? g.op("ReluGrad", g.dy(), g.x(1)) : g.zerosLike(g.x(1)));
	}

	private static void arithmetic(Rules.Table rules) {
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
		rules.broadcasting("Div RealDiv DivNoNan",
				(g, i) -> g.op(g.node.opType(), (i == 0) ? g.dy() : g.op("Neg", g.mul(g.dy(), g.y())), g.x(1)));
		rules.broadcasting("SquaredDifference", (g, i) -> g.mul(g.mul(g.number(2), g.dy()), g.sub(g.x(i), g.x(1 - i))));
		rules.broadcasting("Xlogy", (g, i) -> g.mul(g.dy(),
				(i == 0) ? g.op("Xlogy", g.op("Abs", g.op("Sign", g.x())), g.x(1)) : g.op("DivNoNan", g.x(), g.x(1))));
		rules.broadcasting("Pow",
				(g, i) -> g.mul(g.dy(), (i == 0) ? g.mul(g.x(1), g.op("Pow", g.x(), g.sub(g.x(1), g.number(1))))
						: g.mul(g.y(), g.op("Log", g.op("SelectV2", positive(g), g.x(), g.number(1))))));
		// A tie goes to the first input, as in TensorFlow.
		rules.broadcasting("Maximum", (g, i) -> g.where(g.op((i == 0) ? "GreaterEqual" : "Less", g.x(), g.x(1))));
		rules.broadcasting("Minimum", (g, i) -> g.where(g.op((i == 0) ? "LessEqual" : "Greater", g.x(), g.x(1))));
		rules.broadcasting("SelectV2", (g, i) -> g.where((i == 1) ? g.x() : g.op("LogicalNot", g.x())));
		rules.broadcasting("ClipByValue", (g, i) -> g
			.where((i == 0) ? g.op("Equal", g.x(), g.y()) : g.op((i == 1) ? "Less" : "Greater", g.x(), g.x(i))));
	}

	private static void slope(Rules.Table rules, String types, Function<Step, Output<?>> derivative) {
		rules.only(types, g -> g.mul(g.dy(), derivative.apply(g)));
	}

	private static Output<?> positive(Step g) {
		return g.op("Greater", g.x(), g.number(0));
	}

}
