package io.tensorflux.internal.onnx;

import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;

import org.tensorflow.Operand;

import static io.tensorflux.internal.onnx.OpCase.of;
import static io.tensorflux.internal.onnx.RawOps.ints;

/** The cases of {@link OpRulesTests} for convolutions, pools and resizing. */
final class WindowCases {

	private WindowCases() {
	}

	static Stream<OpCase> windows() {
		return Stream.of("SAME", "VALID").flatMap(padding -> Stream.of(1, 2).flatMap(stride -> {
			Map<String, Object> flat = Map.of("padding", padding, "strides", ints(1, stride, stride, 1));
			Map<String, Object> solid = Map.of("padding", padding, "strides", ints(1, 1, stride, 1, 1));
			String how = ", " + padding + " by " + stride;
			return Stream.of(picture("Conv2D" + how, g -> g.onX("Conv2D", g.weights(3, 2, 4, 5), flat)),
					of("Conv2D" + how, g -> g.onX("Conv2D", g.weights(3, 2, 4, 16), flat), -1, 8, 7, 4),
					picture("groups" + how, g -> g.onX("Conv2D", g.weights(3, 3, 2, 6), flat)),
					picture("depthwise" + how, g -> g.onX("DepthwiseConv2dNative", g.weights(3, 3, 4, 2), flat)),
					picture("MaxPool" + how, g -> g.onX("MaxPool", flat, Map.of("ksize", ints(1, 3, 2, 1)))),
					picture("AvgPool" + how, g -> g.onX("AvgPool", flat, Map.of("ksize", ints(1, 3, 2, 1)))),
					picture("transposed" + how,
							g -> transposed(g, flat, stride, padding.equals("SAME") ? 0 : 3 - stride)),
					of("Conv3D" + how, g -> g.onX("Conv3D", g.weights(2, 3, 1, 2, 3), solid), -1, 4, -1, 3, 2),
					of("AvgPool3D" + how, g -> g.onX("AvgPool3D", solid, Map.of("ksize", ints(1, 2, 3, 1, 1))), -1, 4,
							-1, 3, 2));
		}));
	}

	static Stream<OpCase> others() {
		Map<String, Object> plain = Map.of("padding", "VALID", "strides", ints(1, 1, 1, 1));
		int[][] sides = { { 0, 0 }, { 1, 1 }, { 0, 1 }, { 0, 0 } };
		return Stream.concat(
				Stream.of(
						picture("dilated",
								g -> g.onX("Conv2D", g.weights(2, 2, 4, 3), plain,
										Map.of("dilations", ints(1, 2, 3, 1)))),
						picture("SiLU between blocks of channels", g -> {
							Operand<?> inner = g.onX("Conv2D", g.weights(1, 1, 4, 20), plain);
							return g.op("Conv2D", g.op("Mul", inner, g.op("Sigmoid", inner)), g.weights(2, 2, 20, 3),
									plain);
						}),
						picture("padded",
								g -> g.op("Conv2D", g.onX("Pad", (Object) sides), g.weights(3, 3, 4, 3), plain)),
						picture("zeros around a max pool",
								g -> g.op("MaxPool", g.onX("Pad", (Object) sides), plain,
										Map.of("ksize", ints(1, 2, 2, 1)))),
						picture("corners", g -> g.onX("ResizeBilinear", ints(5, 23), Map.of("align_corners", true)))),
				Stream.of("ResizeBilinear", "ResizeNearestNeighbor")
					.flatMap(op -> Stream.of(true, false)
						.map(centres -> picture(op + (centres ? " by centres" : ""), g -> g.onX(op,
								g.pack(8, g.op("Mul", g.length(2), 2)), Map.of("half_pixel_centers", centres))))));
	}

	private static Operand<?> transposed(RawOps g, Map<String, Object> window, int stride, int more) {
		IntFunction<Operand<?>> length = axis -> g.op("AddV2", g.op("Mul", g.length(axis), stride), more);
		return g.op("Conv2DBackpropInput", g.pack(g.length(0), length.apply(1), length.apply(2), 2),
				g.weights(3, 3, 2, 4), g.x(), window);
	}

	private static OpCase picture(String name, Function<RawOps, Operand<?>> body) {
		return of(name, body, -1, -1, -1, 4);
	}

}
