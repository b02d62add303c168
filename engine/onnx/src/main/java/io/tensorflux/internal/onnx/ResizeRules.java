package io.tensorflux.internal.onnx;

import java.util.Map;

import org.tensorflow.proto.DataType;

import io.tensorflux.internal.graph.Attrs;

import static io.tensorflux.internal.onnx.OpTranslation.axis;
import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/** Translates the resizing of pictures. */
final class ResizeRules {

	private ResizeRules() {
	}

	static void addTo(OpRules rules) {
		rules.addForFloats("ResizeBilinear", ResizeRules::bilinear);
		rules.addForFloats("ResizeNearestNeighbor", op -> {
			refuseUnless(!Attrs.get(op.node, "align_corners").getB());
			String sizes = sizes(op);
			return nearest(op, nearest(op, op.in(0), sizes, 1), sizes, 2);
		});
	}

	private static String bilinear(OpTranslation op) {
		boolean corners = Attrs.get(op.node, "align_corners").getB();
		boolean centres = Attrs.get(op.node, "half_pixel_centers").getB();
		refuseUnless(!(corners && centres));
		String sizes = sizes(op);
		String input = WindowRules.channelsFirst(op, 0);
		return WindowRules.channelsLast(op,
				op.op("Resize", input, "", "", op.op("Concat", op.lengths(input, 0, 2), sizes, Map.of("axis", 0)),
						Map.of("mode", "linear", "coordinate_transformation_mode",
								corners ? "align_corners" : (centres ? "half_pixel" : "asymmetric"))));
	}

	/**
	 * ONNX's own op rounds its coordinates in another order, and so picks the other pixel
	 * where two are about as near. This computes them as TensorFlow does.
	 */
	private static String nearest(OpTranslation op, String picture, String sizes, int axis) {
		String last = op.op("Sub", op.op("Gather", op.op("Shape", op.in(0)), axis), 1);
		String wanted = op.cast(op.op("Gather", sizes, axis - 1), DataType.DT_FLOAT);
		String scale = op.op("Div", op.cast(op.op("Add", last, 1), DataType.DT_FLOAT), wanted);
		String places = op.op("Add", op.op("Range", 0f, wanted, 1f),
				Attrs.get(op.node, "half_pixel_centers").getB() ? 0.5f : 0f);
		String indices = op.op("Min", op.cast(op.op("Mul", places, scale), DataType.DT_INT64), last);
		return op.op("Gather", picture, indices, Map.of("axis", axis));
	}

	private static String sizes(OpTranslation op) {
		refuseUnless(op.rank(0) == 4 && op.shape(1).size() == 2);
		return op.sizes(1);
	}

}
