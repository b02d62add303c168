package io.tensorflux.internal.autodiff;

import java.util.List;
import java.util.Map;
import java.util.Set;

import org.tensorflow.Output;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.trace.OpRequest;

/** Rules for products, normalisation, losses, convolutions, pooling and resizing. */
final class NetworkGradients {

	private static final String ELLIPSIS = "...";

	private NetworkGradients() {
	}

	static void addTo(GradientTable rules) {
		rules.each("MatMul", (g, i) -> product(g, i, "transpose_a", "transpose_b"));
		rules.broadcasting("BatchMatMul BatchMatMulV2 BatchMatMulV3", (g, i) -> product(g, i, "adj_x", "adj_y"));
		rules.broadcasting("Einsum", NetworkGradients::einsum);
		rules.each("BiasAdd", (g, i) -> (i == 0) ? g.dy() : g.sibling("BiasAddGrad", g.dy()).first());
		rules.only("BiasAddGrad", g -> g.sibling("BiasAdd", g.zerosLike(g.x()), g.dy()).first());
		rules.only("L2Loss", g -> g.mul(g.dy(), g.x()));
		rules.only("Softmax", g -> softmax(g, g.y(), g.dy()));
		rules.only("LogSoftmax", g -> g.sub(g.dy(), g.mul(g.op("Exp", g.y()), g.sumLastAxis(g.dy()))));
		rules.each("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", NetworkGradients::crossEntropy);
		rules.all("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", NetworkGradients::batchNorm);
		images(rules);
	}

	private static Output<?> product(BackwardStep g, int position, String leftFlag, String rightFlag) {
		boolean left = g.flag(leftFlag);
		boolean right = g.flag(rightFlag);
		String type = g.node.opType().equals("MatMul") ? "MatMul" : "BatchMatMulV2";
		Output<?> other = g.x(1 - position);
		boolean otherFirst = (position == 0) ? left : !right;
		// An input that was transposed gets the transposed product, which swaps the
		// factors and transposes both.
		boolean transposed = (position == 0) ? left : right;
		boolean flipOther = ((position == 0) ? right : left) == transposed;
		return (otherFirst ? g.start(type, other, g.dy()) : g.start(type, g.dy(), other))
			.attr(leftFlag, otherFirst ? flipOther : transposed)
			.attr(rightFlag, otherFirst ? transposed : flipOther)
			.first();
	}

	/**
	 * Swaps the output's term with the input's. That works only if each of the input's
	 * letters appears once in it, and also in another term.
	 */
	private static Output<?> einsum(BackwardStep g, int position) {
		String[] terms = g.node.attribute("equation").getS().toStringUtf8().split(",|->", -1);
		String own = terms[position];
		String others = terms[terms.length - 1] + ((g.inputCount() == 2) ? "," + terms[1 - position] : "");
		String letters = own.replace(ELLIPSIS, "");
		if (letters.chars().distinct().count() < letters.length()
				|| letters.chars().anyMatch(letter -> others.indexOf(letter) < 0) || own.indexOf(ELLIPSIS) > 0) {
			throw g
				.unsupported(" when an input repeats a letter, has one of its own, or has its ellipsis after a letter");
		}
		List<Output<?>> operands = (g.inputCount() == 2) ? List.of(g.dy(), g.x(1 - position)) : List.of(g.dy());
		return g.start("Einsum")
			.list(operands)
			.attr("equation", others + "->" + (others.contains(ELLIPSIS) ? ELLIPSIS : "") + letters)
			.first();
	}

	private static Output<?> softmax(BackwardStep g, Output<?> probabilities, Output<?> gradient) {
		return g.mul(probabilities, g.sub(gradient, g.sumLastAxis(g.mul(gradient, probabilities))));
	}

	/**
	 * The second output is softmax minus labels. It gets a gradient only at second order.
	 */
	private static Output<?> crossEntropy(BackwardStep g, int position) {
		Output<?> byRow = g.op("ExpandDims", g.dy(), g.scalar(-1));
		if (position == 1) {
			return g.unbroadcast(g.op("Neg", g.add(g.mul(byRow, g.op("LogSoftmax", g.x())), g.dy(1))), g.x(1));
		}
		Output<?> gradient = g.mul(byRow, g.node.output(1));
		return g.dys.containsKey(1) ? g.add(gradient, softmax(g, g.op("Softmax", g.x()), g.dy(1))) : gradient;
	}

	/**
	 * Only the normalised output has a gradient, and only for the input, the scale and
	 * the offset.
	 */
	private static Map<Integer, Output<?>> batchNorm(BackwardStep g) {
		if (!g.dys.keySet().equals(Set.of(0))) {
			throw g.unsupported(" through its statistics");
		}
		List<Output<?>> saved = g.flag("is_training") ? g.node.outputs() : g.node.inputs();
		OpRequest gradient = g.sibling(g.node.opType().replace("Norm", "NormGrad"), g.dy(), g.x(), g.x(1), saved.get(3),
				saved.get(4));
		return GradientTable
			.positions((g.node.opType().endsWith("V3") ? gradient.inputs(g.node.output(5)) : gradient).build()
				.outputs()
				.subList(0, 3));
	}

	private static void images(GradientTable rules) {
		convolution(rules, "Conv2D", "");
		convolution(rules, "DepthwiseConv2dNative", "");
		convolution(rules, "Conv3D", "V2");
		for (String pool : List.of("AvgPool", "AvgPool3D")) {
			rules.only(pool, g -> g.sibling(pool + "Grad", g.shape(g.x()), g.dy()).first());
			rules.only(pool + "Grad", g -> g.sibling(pool, g.dy()).first());
		}
		for (String pool : List.of("MaxPool", "MaxPool3D")) {
			rules.only(pool, g -> g.sibling(pool + "Grad", g.x(), g.y(), g.dy()).first());
			rules.each(pool + "Grad", (g, i) -> (i == 2) ? g.sibling(pool + "GradGrad", g.x(), g.x(1), g.dy()).first()
					: g.zerosLike(g.x(i)));
		}
		rules.only("MaxPoolV2", g -> g.sibling("MaxPoolGradV2", g.x(), g.y(), g.dy(), g.x(1), g.x(2)).first());
		rules.each("MaxPoolGradV2", (g, i) -> (i == 2)
				? g.sibling("MaxPoolGradGradV2", g.x(), g.x(1), g.dy(), g.x(3), g.x(4)).first() : g.zerosLike(g.x(i)));
		resizes(rules);
	}

	/** A convolution and its two backward ops are each other's gradients. */
	private static void convolution(GradientTable rules, String forward, String version) {
		String toInput = forward + "BackpropInput" + version;
		String toFilter = forward + "BackpropFilter" + version;
		rules.each(forward, (g, i) -> ((i == 0) ? g.sibling(toInput, g.shape(g.x()), g.x(1), g.dy())
				: g.sibling(toFilter, g.x(), g.shape(g.x(1)), g.dy()))
			.first());
		rules.each(toInput, (g, i) -> ((i == 1) ? g.sibling(toFilter, g.dy(), g.shape(g.x(1)), g.x(2))
				: g.sibling(forward, g.dy(), g.x(1)))
			.first());
		rules.each(toFilter, (g, i) -> ((i == 0) ? g.sibling(toInput, g.shape(g.x()), g.dy(), g.x(2))
				: g.sibling(forward, g.x(), g.dy()))
			.first());
	}

	/** A resize is linear, so it is in turn the gradient of its backward op. */
	private static void resizes(GradientTable rules) {
		rules.only("ResizeNearestNeighbor", g -> g.sibling("ResizeNearestNeighborGrad", g.dy(), size(g)).first());
		rules.only("ResizeNearestNeighborGrad", g -> g.sibling("ResizeNearestNeighbor", g.dy(), size(g)).first());
		for (String resize : List.of("ResizeBilinear", "ResizeBicubic")) {
			rules.only(resize, g -> g.sibling(resize + "Grad", g.dy(), g.x()).first());
			rules.each(resize + "Grad",
					(g, i) -> (i == 0) ? g.sibling(resize, g.dy(), size(g)).first() : g.zerosLike(g.x(1)));
		}
		// As in Python, the scale and the translation get no gradient.
		rules.each("ScaleAndTranslate", (g, i) -> (i == 0) ? g.cast(
				g.sibling("ScaleAndTranslateGrad", g.dy(), g.cast(g.x(), DataType.DT_FLOAT), g.x(2), g.x(3)).first(),
				g.x().dataType()) : null);
	}

	/** Returns the height and width of the op's first input. */
	private static Output<?> size(BackwardStep g) {
		return g.op("Slice", g.shape(g.x()), g.ints(1), g.ints(2));
	}

}
