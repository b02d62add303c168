package io.tensorflux.internal.autodiff;

import java.util.List;

import org.tensorflow.Output;
import org.tensorflow.proto.DataType;

/** Rules for convolutions, pooling and resizing. */
final class ImageGradients {

	private ImageGradients() {
	}

	static void addTo(GradientTable rules) {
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
