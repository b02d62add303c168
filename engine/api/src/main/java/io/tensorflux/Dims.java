package io.tensorflux;

import java.util.Arrays;
import java.util.List;

/** Checks the shapes of tensors, since TensorFlow aborts on some invalid ones. */
final class Dims {

	private static final int MAX_RANK = 64;

	/** The longest array that every JVM allocates. */
	private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;

	private Dims() {
	}

	/** As {@link #resolve}, but no shape means a vector. */
	static long[] fit(int count, long[] shape) {
		return (shape.length == 0) ? new long[] { count } : resolve(count, shape);
	}

	/**
	 * Returns a copy of the shape with its -1 worked out, having checked that it holds
	 * that many elements.
	 */
	static long[] resolve(int count, long[] shape) {
		long[] dims = shape.clone();
		for (int axis = 0; axis < dims.length; axis++) {
			if (dims[axis] == -1) {
				dims[axis] = 1;
				dims[axis] = count / Math.max(1, elementCount(dims));
				break;
			}
		}
		if (elementCount(dims) != count) {
			throw new InvalidInputException(
					"%s elements do not fit the shape %s.".formatted(count, Arrays.toString(shape)),
					"The dimensions must multiply to the number of elements; a scalar has one.");
		}
		return dims;
	}

	/**
	 * Returns the shape of a ragged tensor, with -1 for an axis on which the rows
	 * disagree. A row without entries says nothing about the axes within it.
	 */
	static long[] ragged(List<Tensor> rows) {
		Tensor first = rows.get(0);
		for (Tensor row : rows) {
			if (row.type() != first.type() || row.rank() != first.rank()) {
				throw new InvalidInputException("Cannot join " + first.describe() + " and " + row.describe() + ".",
						"Give all rows one type and one number of dimensions.");
			}
		}
		long[] dims = new long[first.rank() + 1];
		dims[0] = rows.size();
		List<Tensor> reaching = rows;
		for (int inner = 0; inner < first.rank(); inner++) {
			int axis = inner;
			long[] lengths = reaching.stream().mapToLong(row -> row.dim(axis)).distinct().limit(2).toArray();
			dims[axis + 1] = (lengths.length == 1) ? lengths[0] : -1;
			reaching = reaching.stream().filter(row -> row.dim(axis) != 0).toList();
		}
		return dims;
	}

	static int elementCount(long[] dims) {
		return product(dims, 1);
	}

	static int byteCount(DType type, long[] dims) {
		return product(dims, type.byteSize());
	}

	private static int product(long[] dims, int width) {
		if (dims.length > MAX_RANK) {
			throw new InvalidInputException(
					"A tensor has at most %s dimensions, not %s.".formatted(MAX_RANK, dims.length),
					"Merge some of them.");
		}
		// Zeros are left out: TensorFlow aborts on an overflow even if a zero follows.
		long product = Math.max(1, width);
		boolean empty = width == 0;
		for (long dim : dims) {
			if (dim < 0) {
				throw new InvalidInputException("The shape " + Arrays.toString(dims) + " has a negative dimension.",
						"Give each dimension's length.");
			}
			empty |= dim == 0;
			product *= Math.min(Math.max(1, dim), Integer.MAX_VALUE);
			if (product > MAX_LENGTH) {
				throw new InvalidInputException(
						"The shape " + Arrays.toString(dims) + " is past the limit of 2 GiB for one tensor.",
						"Work in smaller batches.");
			}
		}
		return empty ? 0 : (int) product;
	}

}
