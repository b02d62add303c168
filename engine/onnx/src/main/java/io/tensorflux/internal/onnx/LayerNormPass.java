package io.tensorflux.internal.onnx;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.optimize.FusedBounds;
import io.tensorflux.internal.optimize.Rewrite;
import io.tensorflux.internal.optimize.WorkingGraph;
import io.tensorflux.internal.support.Shapes;

/**
 * Finds each normalisation along the last axis, with its scale and offset, and makes it
 * one op.
 */
final class LayerNormPass {

	private static final String OP = "LayerNorm";

	private final WorkingGraph graph;

	private final Formulas formulas;

	private LayerNormPass(WorkingGraph graph) {
		this.graph = graph;
		this.formulas = new Formulas(graph);
	}

	static void apply(WorkingGraph graph) {
		graph.rewriteEach(Set.of("Rsqrt", "Sqrt"), new LayerNormPass(graph)::fuseAround);
	}

	/**
	 * ONNX Runtime takes the variance as the mean square less the squared mean, which
	 * cancels where the mean is large. So it gets values that are centred already.
	 */
	static void addTo(OpRules rules) {
		rules.add(OP,
				op -> op.op("LayerNormalization",
						op.op("Sub", op.in(0), op.op("ReduceMean", op.in(0), new long[] { -1 })), op.in(1), op.in(2),
						Map.of("epsilon", Attrs.get(op.node, "epsilon").getF())));
	}

	private void fuseAround(NodeDef root) {
		Polynomial underRoot = this.formulas.expand(root.getInput(0), Set.of());
		if (underRoot.names().size() != 1 || underRoot.names().iterator().next().startsWith(Formulas.inverse(""))) {
			return;
		}
		String variance = underRoot.names().iterator().next();
		double epsilon = underRoot.minus(Polynomial.named(variance)).constant().orElse(0.0);
		List<String> pair = valuesOfMean(variance).map(this::squaredPair).orElse(List.of());
		for (int i = 0; i < pair.size() && epsilon > 0; i++) {
			if (valuesOfMean(pair.get(1 - i)).equals(Optional.of(pair.get(i)))) {
				fuse(root, pair.get(i), pair.get(1 - i), (float) epsilon);
			}
		}
	}

	/**
	 * Returns what a tensor is the mean of, if that is taken along a last axis of known
	 * length.
	 */
	private Optional<String> valuesOfMean(String tensor) {
		NodeDef mean = this.graph.node(tensor);
		if (!mean.getOp().equals("Mean") || !WorkingGraph.isFloat(mean) || !Attrs.get(mean, "keep_dims").getB()) {
			return Optional.empty();
		}
		Shape shape = this.graph.shape(mean.getInput(0));
		int rank = shape.numDimensions();
		return this.graph.literal(mean.getInput(1))
			.map(axes -> axes.cast(DType.INT64).toLongArray())
			.filter(axes -> rank > 0 && shape.get(rank - 1) > 1 && axes.length == 1
					&& (axes[0] == -1 || axes[0] == rank - 1))
			.map(axes -> mean.getInput(0));
	}

	/** Returns the two tensors whose difference a tensor is the square of, or none. */
	private List<String> squaredPair(String tensor) {
		NodeDef square = this.graph.node(tensor);
		if (square.getOp().equals("Square") && this.graph.node(square.getInput(0)).getOp().equals("Sub")) {
			return GraphBody.dataInputs(this.graph.node(square.getInput(0)));
		}
		return square.getOp().equals("SquaredDifference") ? GraphBody.dataInputs(square) : List.of();
	}

	/**
	 * Replaces the furthest tensor that is the normalised values, times one vector plus
	 * another.
	 */
	private void fuse(NodeDef root, String values, String mean, float epsilon) {
		String spread = root.getOp().equals("Rsqrt") ? WorkingGraph.output(root)
				: Formulas.inverse(WorkingGraph.output(root));
		Polynomial normalised = Polynomial.named(values).minus(Polynomial.named(mean)).times(Polynomial.named(spread));
		Shape shape = this.graph.shape(values);
		long width = shape.get(shape.numDimensions() - 1);
		List<String> results = new ArrayList<>(this.formulas.after(root));
		Collections.reverse(results);
		for (String result : results) {
			Polynomial found = this.formulas.expand(result, Set.of(values, mean));
			List<String> vectors = found.names().stream().filter(name -> isVector(name, width)).toList();
			for (String scale : Stream.concat(vectors.stream(), Stream.of("")).toList()) {
				Polynomial rest = found.minus(scale.isEmpty() ? normalised : normalised.times(Polynomial.named(scale)));
				String offset = vectors.stream()
					.filter(name -> rest.equals(Polynomial.named(name)))
					.findFirst()
					.orElse("");
				if ((!offset.isEmpty() || rest.terms().isEmpty()) && Shapes.same(this.graph.shape(result), shape)) {
					replace(result, values, vector(scale, width, 1), vector(offset, width, 0), epsilon);
					return;
				}
			}
		}
	}

	private void replace(String result, String values, Tensor scale, Tensor offset, float epsilon) {
		String name = GraphBody.producer(result);
		// No normalised value exceeds the root of their number.
		double bound = Math.sqrt(scale.size()) * largest(scale) + largest(offset);
		List<String> fused = this.graph.addFused(name + "/norm", OP, Attrs.map("epsilon", epsilon),
				new FusedBounds(FusedBounds.SMALL_INPUTS, 2 * bound, 0),
				List.of(values, this.graph.add(name + "/scale", scale), this.graph.add(name + "/offset", offset)),
				List.of(this.graph.shape(values)));
		this.graph.redirect(Map.of(result, fused.get(0)));
		this.graph.count(Rewrite.FUSED_NORM);
	}

	private boolean isVector(String tensor, long width) {
		return this.graph.literal(tensor)
			.filter(value -> value.size() == width && value.dim(value.rank() - 1) == width)
			.isPresent();
	}

	private Tensor vector(String tensor, long width, double otherwise) {
		return this.graph.literal(tensor)
			.map(value -> value.reshape(width))
			.orElseGet(
					() -> Tensor.of(DoubleStream.generate(() -> otherwise).limit(width).toArray()).cast(DType.FLOAT32));
	}

	private static double largest(Tensor vector) {
		return Arrays.stream(vector.toDoubleArray()).map(Math::abs).max().orElse(0);
	}

}
