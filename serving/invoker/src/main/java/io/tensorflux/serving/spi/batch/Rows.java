package io.tensorflux.serving.spi.batch;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;

/** Joins and cuts groups of tensors along their first axis. */
public interface Rows {

	/** Joins the tensors of each name, such as with {@link Tensor#stack}. */
	static Tensors join(List<Tensors> parts, Function<List<Tensor>, Tensor> how) {
		List<String> names = parts.get(0).names();
		if (parts.stream().anyMatch(part -> part.size() != names.size())) {
			throw new InvalidInputException(
					"Rows with " + names + " cannot be joined with rows that have other tensors.",
					"Give all rows the same names.");
		}
		return Tensors.of(names,
				names.stream().map(name -> how.apply(parts.stream().map(part -> part.get(name)).toList())).toList());
	}

	/** Returns the rows, each made only when it is asked for. */
	static Iterable<Tensors> cut(Tensors batch) {
		int[] lengths = batch.values().stream().mapToInt(tensor -> tensor.dim(0)).distinct().toArray();
		if (lengths.length != 1) {
			throw new InvalidInputException("The tensors " + batch.names() + " have the lengths "
					+ Arrays.toString(lengths) + ", so they cannot be cut into rows.",
					"Give them one first dimension.");
		}
		return () -> IntStream.range(0, lengths[0]).mapToObj(row -> batch.map(tensor -> tensor.row(row))).iterator();
	}

	/**
	 * Returns a tensor's spec without its batch axis, which is a first axis of any length
	 * or of length 1.
	 */
	static TensorSpec rowOf(TensorSpec spec) {
		boolean batched = spec.shape().numDimensions() > 0 && (spec.shape().get(0) < 0 || spec.shape().get(0) == 1);
		return batched ? new TensorSpec(spec.name(), spec.type(), spec.shape().tail()) : spec;
	}

	/** Returns the same elements as a batch of one row. */
	static Tensor asBatch(Tensor row) {
		if (row.isRagged()) {
			return Tensor.ragged(List.of(row));
		}
		long[] dims = new long[row.rank() + 1];
		Arrays.setAll(dims, axis -> (axis == 0) ? 1 : row.dim(axis - 1));
		return row.reshape(dims);
	}

	/**
	 * Returns one row as a call has it. A tensor whose spec has no batch axis stays as it
	 * is.
	 */
	static Tensors asCall(Tensors row, List<TensorSpec> specs) {
		Tensor[] tensors = new Tensor[row.size()];
		Arrays.setAll(tensors, i -> isWhole(specs, row.names().get(i), row.get(i)) ? row.get(i) : asBatch(row.get(i)));
		return Tensors.of(row.names(), List.of(tensors));
	}

	private static boolean isWhole(List<TensorSpec> specs, String name, Tensor value) {
		for (TensorSpec spec : specs) {
			if (spec.name().equals(name)) {
				return !hasBatchAxis(spec) && spec.shape().numDimensions() == value.rank();
			}
		}
		return false;
	}

	/** Returns the same elements as the only row of a batch. */
	static Tensor asRow(Tensor batch) {
		if (batch.isRagged()) {
			return batch.row(0);
		}
		long[] dims = new long[batch.rank() - 1];
		Arrays.setAll(dims, axis -> batch.dim(axis + 1));
		return batch.reshape(dims);
	}

	/** Tells whether a tensor has a first axis of that length. */
	static boolean hasRows(Tensor tensor, int count) {
		return tensor.rank() > 0 && tensor.dim(0) == count;
	}

	/** Tells whether the first axis may have any length. */
	static boolean hasBatchAxis(TensorSpec spec) {
		return spec.shape().isUnknown() || (spec.shape().numDimensions() > 0 && spec.shape().get(0) < 0);
	}

}
