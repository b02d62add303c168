package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.optimize.Rewrite;
import io.tensorflux.internal.optimize.WorkingGraph;

/**
 * Moves padding and dilation into the convolutions and pools for which they were written
 * as ops.
 */
final class WindowPass {

	private final WorkingGraph graph;

	private final GraphFacts facts;

	private WindowPass(WorkingGraph graph) {
		this.graph = graph;
		this.facts = new GraphFacts(graph);
	}

	static void apply(WorkingGraph graph) {
		WindowPass pass = new WindowPass(graph);
		graph.rewriteEach(Set.of("BatchToSpaceND"), pass::foldDilation);
		graph.rewriteEach(Set.of("Conv2D", "Conv3D", "DepthwiseConv2dNative", "MaxPool"), pass::foldPadding);
	}

	/**
	 * A max pool ignores its own padding, which is the same as zeros only if no value is
	 * below zero.
	 */
	private void foldPadding(NodeDef window) {
		NodeDef pad = this.graph.node(window.getInput(0));
		if (!pad.getOp().equals("Pad") || !Attrs.text(window, "padding").equals("VALID")
				|| (window.getOp().equals("MaxPool") && !this.graph.node(pad.getInput(0)).getOp().matches("Relu6?"))) {
			return;
		}
		this.graph.literal(pad.getInput(1)).ifPresent(sides -> {
			List<Long> amounts = Arrays.stream(sides.cast(DType.INT64).toLongArray()).boxed().toList();
			NodeDef padded = withPadding(window, amounts).setInput(0, pad.getInput(0)).build();
			if (OpRules.canTranslate(this.facts).test(padded)) {
				this.graph.put(padded);
				this.graph.count(Rewrite.FOLDED_PADDING);
			}
		});
	}

	/**
	 * TensorFlow dilates by moving every n-th pixel into rows of their own, and back
	 * after the convolution. In one dimension, an axis is also added and removed around
	 * that.
	 */
	private void foldDilation(NodeDef back) {
		NodeDef squeeze = this.graph.node(back.getInput(0));
		boolean isLine = squeeze.getOp().equals("Squeeze");
		NodeDef convolution = isLine ? this.graph.node(squeeze.getInput(0)) : squeeze;
		if (!OpTrait.CONVOLUTION.matches(convolution) || !Attrs.text(convolution, "padding").equals("VALID")
				|| Stream.of("strides", "dilations")
					.flatMap(name -> Attrs.integers(convolution, name).stream())
					.anyMatch(step -> step != 1)) {
			return;
		}
		NodeDef expand = this.graph.node(convolution.getInput(0));
		if (isLine && !(expand.getOp().equals("ExpandDims")
				&& integers(expand.getInput(1)).equals(Attrs.integers(squeeze, "squeeze_dims"))
				&& Set.of(List.of(1L), List.of(-3L)).contains(integers(expand.getInput(1))))) {
			return;
		}
		NodeDef apart = isLine ? this.graph.node(expand.getInput(0)) : expand;
		List<Long> rates = integers(back.getInput(1));
		if (!apart.getOp().equals("SpaceToBatchND") || !rates.equals(integers(apart.getInput(1)))
				|| this.graph.shape(apart.getInput(0)).numDimensions() != rates.size() + 2) {
			return;
		}
		List<Long> amounts = netPadding(apart.getInput(2), back.getInput(2));
		if (amounts.size() != 2 * rates.size()) {
			return;
		}
		String input = apart.getInput(0);
		Shape shape = this.graph.shape(WorkingGraph.output(back));
		if (isLine) {
			input = this.graph.add(expand.getName(), "ExpandDims", expand.getAttrMap(),
					withUnitAxis(this.graph.shape(input)), input, expand.getInput(1));
		}
		int untouched = isLine ? 2 : 1;
		NodeDef dilated = withPadding(convolution, surrounded(amounts, 2 * untouched, 2, 0))
			.setName(this.graph.freeName(convolution.getName() + "/dilated"))
			.setInput(0, input)
			.putAllAttr(Attrs.map(WindowRules.DILATIONS, surrounded(rates, untouched, 1, 1)))
			.build();
		this.graph.put(dilated, List.of(isLine ? withUnitAxis(shape) : shape));
		if (OpRules.canTranslate(this.facts).test(dilated)) {
			String result = WorkingGraph.output(dilated);
			this.graph.redirect(Map.of(WorkingGraph.output(back), isLine
					? this.graph.add(squeeze.getName(), "Squeeze", squeeze.getAttrMap(), shape, result) : result));
			this.graph.count(Rewrite.FUSED_DILATION);
		}
	}

	/**
	 * What makes a length divisible is added first and cropped again, so it cancels even
	 * if it is open.
	 */
	private List<Long> netPadding(String paddings, String crops) {
		List<Polynomial> added = this.facts.sizes.of(paddings).orElse(List.of());
		List<Polynomial> removed = this.facts.sizes.of(crops).orElse(List.of());
		return IntStream.range(0, Math.min(added.size(), removed.size()))
			.mapToObj(side -> added.get(side).minus(removed.get(side)).constant())
			.flatMap(Optional::stream)
			.map(Double::longValue)
			.toList();
	}

	private List<Long> integers(String tensor) {
		return this.graph.literal(tensor)
			.stream()
			.flatMap(value -> Arrays.stream(value.cast(DType.INT64).toLongArray()).boxed())
			.toList();
	}

	private static NodeDef.Builder withPadding(NodeDef window, List<Long> amounts) {
		return window.toBuilder().putAllAttr(Attrs.map("padding", "EXPLICIT", "explicit_paddings", amounts));
	}

	private static Shape withUnitAxis(Shape shape) {
		return (shape.numDimensions() == 3) ? Shape.of(shape.get(0), 1, shape.get(1), shape.get(2)) : Shape.unknown();
	}

	private static List<Long> surrounded(List<Long> values, int before, int after, long filler) {
		return Stream.of(Collections.nCopies(before, filler), values, Collections.nCopies(after, filler))
			.flatMap(List::stream)
			.toList();
	}

}
