package io.tensorflux.internal.onnx;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.optimize.WorkingGraph;
import io.tensorflux.internal.support.Shapes;

/** Removes the work on shapes whose outcome is known before any call. */
final class KnownSizesPass {

	private final WorkingGraph graph;

	private final SizeValues sizes;

	private KnownSizesPass(WorkingGraph graph) {
		this.graph = graph;
		this.sizes = new SizeValues(graph);
	}

	static void apply(WorkingGraph graph) {
		KnownSizesPass pass = new KnownSizesPass(graph);
		for (NodeDef listed : graph.inRunningOrder()) {
			NodeDef op = graph.node(listed.getName());
			if (!graph.isSource(op) && graph.outputsOf(op).size() == 1
					&& !graph.outputs.contains(WorkingGraph.output(op))) {
				pass.asConstant(op)
					.or(() -> pass.withoutCheck(op))
					.or(() -> pass.asSequenceProduct(op))
					.ifPresentOrElse(simpler -> graph.redirect(Map.of(WorkingGraph.output(op), simpler)),
							() -> pass.fixTargetShape(op));
			}
		}
		graph.prune();
	}

	private Optional<String> asConstant(NodeDef op) {
		String tensor = WorkingGraph.output(op);
		return this.sizes.of(tensor)
			.filter(elements -> elements.stream().allMatch(element -> element.constant().isPresent()))
			.map(elements -> Tensor
				.of(elements.stream().mapToDouble(element -> element.constant().orElseThrow()).toArray())
				.cast(DType.find(this.graph.type(tensor)).orElseThrow())
				.reshape(this.graph.shape(tensor).asArray()))
			.map(value -> this.graph.add(op.getName() + "/value", value));
	}

	private Optional<String> withoutCheck(NodeDef op) {
		boolean passesOn = op.getOp().equals("Identity") || op.getOp().equals("EnsureShape");
		return (passesOn && GraphBody.controlInputs(op).isEmpty()
				&& Shapes.covers(this.graph.shape(WorkingGraph.output(op)), this.graph.shape(op.getInput(0))))
						? Optional.of(op.getInput(0)) : Optional.empty();
	}

	/**
	 * A shape that takes its one open length from the tensor itself can say -1 there, and
	 * be a constant.
	 */
	private void fixTargetShape(NodeDef op) {
		if (!op.getOp().equals("Reshape") || this.graph.shape(op.getInput(0)).isUnknown()) {
			return;
		}
		this.sizes.of(op.getInput(1))
			.filter(asked -> asked.stream().filter(length -> length.constant().isEmpty()).count() == 1
					&& asked.stream().allMatch(SizeValues::isPositive)
					&& product(asked).equals(product(this.sizes.lengths(op.getInput(0)))))
			.map(asked -> Tensor
				.of(asked.stream().mapToLong(length -> length.constant().orElse(-1.0).longValue()).toArray()))
			.map(shape -> this.graph.add(op.getName() + "/shape", shape))
			.ifPresent(shape -> this.graph.edit(op,
					fixed -> fixed.setInput(1, shape).putAllAttr(Attrs.map("Tshape", DataType.DT_INT64))));
	}

	private static Polynomial product(List<Polynomial> lengths) {
		return lengths.stream().reduce(Polynomial.of(1), Polynomial::times);
	}

	/**
	 * Keras flattens a sequence for a dense layer, and restores it afterwards. ONNX's
	 * product takes it as it is.
	 */
	private Optional<String> asSequenceProduct(NodeDef restore) {
		NodeDef product = restore.getOp().equals("Reshape") ? this.graph.node(restore.getInput(0)) : restore;
		if (product.equals(restore) || !product.getOp().equals("MatMul") || !WorkingGraph.isFloat(product)
				|| Attrs.get(product, "transpose_a").getB() || Attrs.get(product, "transpose_b").getB()) {
			return Optional.empty();
		}
		NodeDef flatten = this.graph.node(product.getInput(0));
		Shape weights = this.graph.shape(product.getInput(1));
		if (!flatten.getOp().equals("Reshape") || weights.size() <= 0 || weights.numDimensions() != 2) {
			return Optional.empty();
		}
		String sequence = flatten.getInput(0);
		Shape shape = this.graph.shape(sequence);
		int last = shape.numDimensions() - 1;
		if (last < 1 || shape.get(last) != weights.get(0)) {
			return Optional.empty();
		}
		List<Polynomial> kept = this.sizes.lengths(sequence).subList(0, last);
		boolean matches = reshapesTo(flatten, List.of(product(kept), Polynomial.of((double) weights.get(0))))
				&& reshapesTo(restore,
						Stream.concat(kept.stream(), Stream.of(Polynomial.of((double) weights.get(1)))).toList());
		return matches ? Optional
			.of(this.graph.add(product.getName() + "/sequence", "BatchMatMulV2", Attrs.map("T", DataType.DT_FLOAT),
					shape.take(last).append(weights.get(1)), sequence, product.getInput(1)))
				: Optional.empty();
	}

	private boolean reshapesTo(NodeDef reshape, List<Polynomial> lengths) {
		Polynomial open = Polynomial.of(-1);
		return this.sizes.of(reshape.getInput(1))
			.filter(asked -> asked.size() == lengths.size() && Collections.frequency(asked, open) <= 1
					&& IntStream.range(0, asked.size())
						.allMatch(axis -> asked.get(axis).equals(open) || asked.get(axis).equals(lengths.get(axis))))
			.isPresent();
	}

}
