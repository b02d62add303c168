package io.tensorflux;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

/** Converts between tensors and nested Java arrays. */
final class NestedArrays {

	private NestedArrays() {
	}

	static Tensor toTensor(Object[] nested) {
		Class<?> element = nested.getClass();
		List<Long> lengths = new ArrayList<>();
		for (Object level = nested; element.isArray(); element = element.getComponentType()) {
			int length = (level != null) ? Array.getLength(level) : 0;
			lengths.add((long) length);
			level = (length > 0) ? Array.get(level, 0) : null;
		}
		long[] dims = lengths.stream().mapToLong(Long::longValue).toArray();
		Object flat = Array.newInstance(element, Dims.elementCount(dims));
		flatten(nested, dims, 0, flat, 0, "");
		return ofFlat(flat, dims);
	}

	static Tensor toRaggedTensor(Object nested) {
		Class<?> row = nested.getClass().getComponentType();
		if (!row.isArray()) {
			return ofFlat(nested, new long[] { Array.getLength(nested) });
		}
		Object[] rows = (Object[]) nested;
		return (rows.length == 0 || Arrays.asList(rows).contains(null)) ? toTensor(rows)
				: Tensor.ragged(Arrays.stream(rows).map(NestedArrays::toRaggedTensor).toList());
	}

	static Object fromTensor(Tensor tensor, Class<?> arrayType) {
		Class<?> element = arrayType;
		int depth = 0;
		for (; element.isArray(); element = element.getComponentType()) {
			depth++;
		}
		if (depth == 0 || depth != tensor.rank()) {
			throw new InvalidInputException(
					"Cannot read %s as %s.".formatted(tensor.describe(), arrayType.getSimpleName()),
					"Ask for an array of " + tensor.rank() + " dimensions, or reshape the tensor.");
		}
		if (tensor.isRagged()) {
			Object[] rows = (Object[]) Array.newInstance(arrayType.getComponentType(), tensor.dim(0));
			Arrays.setAll(rows, row -> fromTensor(tensor.row(row), arrayType.getComponentType()));
			return rows;
		}
		Object flat = toFlat(tensor, element);
		if (depth == 1) {
			return flat;
		}
		int[] dims = IntStream.range(0, depth).map(tensor::dim).toArray();
		Object nested = Array.newInstance(element, dims);
		fill(nested, dims, 0, flat, 0);
		return nested;
	}

	private static void flatten(@Nullable Object level, long[] dims, int axis, Object flat, int index, String path) {
		int length = (int) dims[axis];
		if (level == null || Array.getLength(level) != length) {
			throw new InvalidInputException(
					"The array is ragged: entry %s %s, where %s were expected.".formatted(path,
							(level == null) ? "is null" : "has " + Array.getLength(level) + " elements", length),
					"Pad the rows to one length.");
		}
		if (axis == dims.length - 1) {
			System.arraycopy(level, 0, flat, index * length, length);
			return;
		}
		for (int i = 0; i < length; i++) {
			flatten(Array.get(level, i), dims, axis + 1, flat, index * length + i, path + "[" + i + "]");
		}
	}

	private static void fill(Object level, int[] dims, int axis, Object flat, int index) {
		if (axis == dims.length - 1) {
			System.arraycopy(flat, index * dims[axis], level, 0, dims[axis]);
			return;
		}
		for (int i = 0; i < dims[axis]; i++) {
			fill(Array.get(level, i), dims, axis + 1, flat, index * dims[axis] + i);
		}
	}

	private static Tensor ofFlat(Object flat, long[] dims) {
		Class<?> element = flat.getClass().getComponentType();
		return switch (element.getName()) {
			case "float" -> Tensor.of((float[]) flat, dims);
			case "double" -> Tensor.of((double[]) flat, dims);
			case "short" -> Tensor.of((short[]) flat, dims);
			case "int" -> Tensor.of((int[]) flat, dims);
			case "long" -> Tensor.of((long[]) flat, dims);
			case "byte" -> Tensor.of((byte[]) flat, dims);
			case "boolean" -> Tensor.of((boolean[]) flat, dims);
			case "java.lang.String" -> Tensor.of((String[]) flat, dims);
			default -> throw unsupported(element);
		};
	}

	private static Object toFlat(Tensor tensor, Class<?> element) {
		return switch (element.getName()) {
			case "float" -> tensor.toFloatArray();
			case "double" -> tensor.toDoubleArray();
			case "short" -> tensor.toShortArray();
			case "int" -> tensor.toIntArray();
			case "long" -> tensor.toLongArray();
			case "byte" -> tensor.toByteArray();
			case "boolean" -> tensor.toBooleanArray();
			case "java.lang.String" -> tensor.toStringArray();
			default -> throw unsupported(element);
		};
	}

	private static InvalidInputException unsupported(Class<?> element) {
		return new InvalidInputException("A tensor has no elements of type " + element.getName() + ".",
				"Use arrays of float, double, short, int, long, byte, boolean or String.");
	}

}
