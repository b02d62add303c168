package io.tensorflux.internal.optimize;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;

import static io.tensorflux.internal.optimize.Formula.any;
import static io.tensorflux.internal.optimize.Formula.either;
import static io.tensorflux.internal.optimize.Formula.literal;
import static io.tensorflux.internal.optimize.Formula.op;
import static io.tensorflux.internal.optimize.Formula.plus;
import static io.tensorflux.internal.optimize.Formula.times;

/**
 * Names oneDNN's kernels for what lies between the layers: layer norm, swish, and the
 * products and softmax of attention.
 */
final class OneDnnPass {

	private static final Formula LAYER_NORM = layerNorm();

	private final WorkingGraph graph;

	private OneDnnPass(WorkingGraph graph) {
		this.graph = graph;
	}

	static void apply(WorkingGraph graph) {
		OneDnnPass pass = new OneDnnPass(graph);
		graph.forEach(Set.of("AddV2", "Add"),
				last -> LAYER_NORM.endingIn(graph, last).ifPresent(match -> pass.fuseLayerNorm(last, match)));
		Formula swish = Activation.SWISH.formula();
		graph.forEach(Set.of("Mul"), last -> swish.endingIn(graph, last).ifPresent(match -> {
			if (pass.hasRank(match.tensor("x"), 2, 4)) {
				pass.replace(last, "_MklSwish", Map.of(), Rewrite.FUSED_ACTIVATION, match.tensor("x"));
			}
		}));
		graph.forEach(Set.of("Einsum", "BatchMatMulV2", "Softmax"), node -> {
			if (WorkingGraph.isFloat(node) && node.getInputList().stream().allMatch(input -> pass.hasRank(input, 4, 4))
					&& (!node.getOp().equals("Einsum") || node.getInputCount() == 2)) {
				pass.replace(node, "_Mkl" + node.getOp(), node.getAttrMap(), Rewrite.FUSED_ATTENTION,
						node.getInputList().toArray(String[]::new));
			}
		});
	}

	private static Formula layerNorm() {
		Formula x = any("x");
		Formula mean = op("Mean", x, literal("meanAxes"));
		Formula variance = op("Mean", op("SquaredDifference", x, mean), literal("varianceAxes"));
		Formula factor = times(op("Rsqrt", plus(variance, literal("epsilon"))), literal("gamma"));
		return plus(times(x, factor), either(plus(times(op("Neg", mean), factor), literal("beta")),
				op("Sub", literal("beta"), times(mean, factor))));
	}

	private void fuseLayerNorm(NodeDef last, Formula.Match match) {
		String x = match.tensor("x");
		Function<String, Tensor> value = name -> this.graph.literal(match.tensor(name)).orElseThrow();
		int rank = this.graph.shape(x).numDimensions();
		List<NodeDef> means = match.ops()
			.stream()
			.map(this.graph::producer)
			.filter(node -> node.getOp().equals("Mean"))
			.toList();
		if (!hasRank(x, 2, 3) || value.apply("epsilon").rank() > 0
				|| !means.stream().allMatch(mean -> WorkingGraph.attribute(mean, "keep_dims").getB())
				|| !Stream.of("meanAxes", "varianceAxes")
					.map(value)
					.allMatch(axes -> axes.size() == 1
							&& Math.floorMod(axes.cast(DType.INT64).toLongArray()[0], rank) == rank - 1)
				|| !Stream.of("gamma", "beta")
					.map(value)
					.allMatch(vector -> vector.rank() > 0 && vector.rank() <= rank
							&& vector.size() == vector.dim(vector.rank() - 1)
							&& vector.size() == this.graph.shape(x).get(rank - 1))) {
			return;
		}
		replace(last, "_MklLayerNorm", Attrs.map("epsilon", value.apply("epsilon").toFloat()), Rewrite.FUSED_LAYER_NORM,
				x, this.graph.add(last.getName() + "/gamma", value.apply("gamma").reshape(-1)),
				this.graph.add(last.getName() + "/beta", value.apply("beta").reshape(-1)));
	}

	private boolean hasRank(String tensor, int least, int most) {
		int rank = this.graph.shape(tensor).numDimensions();
		return rank >= least && rank <= most;
	}

	private void replace(NodeDef last, String op, Map<String, AttrValue> attributes, Rewrite rewrite,
			String... inputs) {
		Map<String, AttrValue> typed = new TreeMap<>(attributes);
		typed.put("T", Attrs.of(DataType.DT_FLOAT));
		this.graph.replace(last, Kernels.add(this.graph, last.getName() + "/fused", op, typed,
				this.graph.shape(WorkingGraph.output(last)), inputs));
		this.graph.count(rewrite);
	}

}
