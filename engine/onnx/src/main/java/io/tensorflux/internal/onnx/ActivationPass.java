package io.tensorflux.internal.onnx;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.optimize.FusedBounds;
import io.tensorflux.internal.optimize.Rewrite;
import io.tensorflux.internal.optimize.WorkingGraph;
import io.tensorflux.internal.support.Shapes;

/**
 * Finds GELU and SiLU in whichever order they were written, and makes each one op. ONNX
 * Runtime computes their tiny values for large negative inputs only to within 1e-7 or so.
 * So they are fused only where later layers sum them, and not where a caller sees them.
 */
final class ActivationPass {

	private static final String OP = "Activation";

	private static final String KIND = "kind";

	private static final Polynomial ONE = Polynomial.of(1);

	/** Each is its input times a gate, which is a formula of one op's result. */
	private static final List<Form> FORMS = List.of(
			new Form("Erf", "none", x -> x.times(Math.sqrt(0.5)), result -> result.plus(ONE).times(0.5)),
			new Form("Erfc", "none", x -> x.times(-Math.sqrt(0.5)), result -> result.times(0.5)),
			new Form("Tanh", "tanh", x -> x.plus(x.times(x).times(x).times(0.044715)).times(Math.sqrt(2 / Math.PI)),
					result -> result.plus(ONE).times(0.5)),
			new Form("Sigmoid", "silu", x -> x, result -> result));

	private ActivationPass() {
	}

	static void apply(WorkingGraph graph) {
		GraphFacts facts = new GraphFacts(graph);
		for (Form form : FORMS) {
			graph.rewriteEach(Set.of(form.op), op -> {
				if (WorkingGraph.isFloat(op) && facts.isOnlySummed(op)) {
					fuseAround(graph, op, form);
				}
			});
		}
	}

	static void addTo(OpRules rules) {
		rules.add(OP,
				op -> Attrs.text(op.node, KIND).equals("silu") ? op.op("Mul", op.in(0), op.op("Sigmoid", op.in(0))) : op
					.op(OnnxWriter.CONTRIBUTED + (Attrs.text(op.node, KIND).equals("tanh") ? "FastGelu" : "Gelu"),
							op.in(0)));
	}

	private static void fuseAround(WorkingGraph graph, NodeDef op, Form form) {
		Formulas formulas = new Formulas(graph);
		for (String input : formulas.before(op)) {
			Polynomial x = Polynomial.named(input);
			if (graph.shape(input).isUnknown()
					|| !formulas.expand(op.getInput(0), Set.of(input)).isCloseTo(form.argument.apply(x))) {
				continue;
			}
			Polynomial whole = x.times(form.gate.apply(Polynomial.named(WorkingGraph.output(op))));
			for (String result : formulas.after(op)) {
				if (formulas.expand(result, Set.of(input)).isCloseTo(whole)
						&& Shapes.same(graph.shape(result), graph.shape(input))) {
					graph.redirect(Map.of(result,
							graph
								.addFused(GraphBody.producer(result) + "/fused", OP, Attrs.map(KIND, form.kind),
										new FusedBounds(Double.POSITIVE_INFINITY, 0, 1), List.of(input),
										List.of(graph.shape(input)))
								.get(0)));
					graph.count(Rewrite.FUSED_ACTIVATION);
					return;
				}
			}
		}
	}

	private record Form(String op, String kind, UnaryOperator<Polynomial> argument, UnaryOperator<Polynomial> gate) {
	}

}
