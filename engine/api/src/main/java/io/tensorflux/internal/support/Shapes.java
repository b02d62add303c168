package io.tensorflux.internal.support;

import java.util.Arrays;
import java.util.Locale;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.TensorShapeProto;

import io.tensorflux.DType;

/**
 * Works with shapes that may be partly unknown, which {@link Shape#equals} never finds
 * equal.
 */
public final class Shapes {

	private Shapes() {
	}

	public static boolean same(Shape a, Shape b) {
		return Arrays.equals(a.asArray(), b.asArray());
	}

	/** Returns the most specific shape that covers both. */
	public static Shape join(Shape a, Shape b) {
		if (a.isUnknown() || a.numDimensions() != b.numDimensions()) {
			return Shape.unknown();
		}
		long[] dims = a.asArray();
		Arrays.setAll(dims, axis -> (a.get(axis) == b.get(axis)) ? a.get(axis) : -1);
		return Shape.of(dims);
	}

	/** Returns all that is known from either of two compatible shapes. */
	public static Shape merge(Shape a, Shape b) {
		if (a.isUnknown() || b.isUnknown()) {
			return a.isUnknown() ? b : a;
		}
		long[] dims = a.asArray();
		Arrays.setAll(dims, axis -> Math.max(a.get(axis), b.get(axis)));
		return Shape.of(dims);
	}

	/** Tells whether every tensor of the specific shape also has the general one. */
	public static boolean covers(Shape general, Shape specific) {
		return same(general, join(general, specific));
	}

	public static String text(Shape shape) {
		return shape.isUnknown() ? "[...]" : Arrays.toString(shape.asArray());
	}

	/** Prints as {@code float32[-1, 3]}. */
	public static String text(DataType type, Shape shape) {
		return text(type) + text(shape);
	}

	public static String text(DataType type) {
		return DType.find(type)
			.map(DType::toString)
			.orElseGet(() -> type.name().replace("DT_", "").toLowerCase(Locale.ROOT));
	}

	public static TensorShapeProto toProto(Shape shape) {
		TensorShapeProto.Builder proto = TensorShapeProto.newBuilder().setUnknownRank(shape.isUnknown());
		for (int axis = 0; axis < shape.numDimensions(); axis++) {
			proto.addDimBuilder().setSize(shape.get(axis));
		}
		return proto.build();
	}

	public static Shape fromProto(TensorShapeProto proto) {
		return proto.getUnknownRank() ? Shape.unknown()
				: Shape.of(proto.getDimList().stream().mapToLong(TensorShapeProto.Dim::getSize).toArray());
	}

}
