package io.tensorflux.internal.model;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.OutputSize;

/**
 * Converts between nested lists, as a {@link Tensor} holds them, and the parts in which a
 * graph holds a ragged tensor (its values, then the splits of each level) or a sparse one
 * (its indices, values and shape).
 */
final class CompositeTensors {

	/** What one row costs on the heap beside its elements. */
	private static final int ROW_OVERHEAD = 128;

	private CompositeTensors() {
	}

	static List<Tensor> toRagged(Tensor nested, TensorSpec spec, List<DType> types) {
		requireRank(nested, spec, types.size());
		List<Tensor> parts = new ArrayList<>();
		List<Tensor> level = List.of(nested);
		for (DType splitType : types.subList(1, types.size())) {
			level = level.stream().flatMap(list -> IntStream.range(0, list.dim(0)).mapToObj(list::row)).toList();
			long[] splits = new long[level.size() + 1];
			for (int row = 0; row < level.size(); row++) {
				splits[row + 1] = splits[row] + level.get(row).dim(0);
			}
			parts.add(Tensor.of(splits).cast(splitType));
		}
		List<Tensor> filled = level.stream().filter(row -> row.dim(0) > 0).toList();
		long[] noValues = IntStream.range(parts.size(), nested.rank())
			.mapToLong(axis -> (axis == parts.size()) ? 0
					: Math.max(0, spec.shape().isUnknown() ? nested.dim(axis) : spec.shape().get(axis)))
			.toArray();
		parts.add(0, filled.isEmpty() ? Tensor.zeros(nested.type(), noValues) : Tensor.concat(filled));
		return parts;
	}

	static Tensor fromRagged(List<Tensor> parts, CallControl control) {
		Tensor nested = parts.get(0);
		for (int level = parts.size() - 1; level > 0; level--) {
			Tensor values = nested;
			long[] splits = parts.get(level).toLongArray();
			control.beforeCopy(new OutputSize(0, values.byteSize() + (long) ROW_OVERHEAD * splits.length));
			nested = (splits.length < 2) ? Tensor.zeros(values.type(), new long[values.rank() + 1])
					: Tensor.ragged(IntStream.range(1, splits.length)
						.mapToObj(row -> values.rows((int) splits[row - 1], (int) splits[row]))
						.toList());
		}
		return nested;
	}

	/** Every element of the lists is stored, zeros too, since a zero may be an id. */
	static List<Tensor> toSparse(Tensor nested, TensorSpec spec) {
		requireRank(nested, spec, 1);
		long[] shape = new long[nested.rank()];
		Arrays.setAll(shape, axis -> spec.shape().isUnknown() ? 0 : Math.max(0, spec.shape().get(axis)));
		LongStream.Builder indices = LongStream.builder();
		List<Tensor> values = new ArrayList<>(List.of(Tensor.zeros(nested.type(), 0)));
		collect(nested, new long[shape.length], 0, shape, indices, values);
		Tensor flat = Tensor.concat(values);
		return List.of(Tensor.of(indices.build().toArray(), flat.size(), shape.length), flat, Tensor.of(shape));
	}

	private static void collect(Tensor nested, long[] index, int axis, long[] shape, LongStream.Builder indices,
			List<Tensor> values) {
		shape[axis] = Math.max(shape[axis], nested.dim(0));
		for (int i = 0; i < nested.dim(0); i++) {
			index[axis] = i;
			if (nested.rank() > 1) {
				collect(nested.row(i), index, axis + 1, shape, indices, values);
			}
			else {
				Arrays.stream(index).forEach(indices);
			}
		}
		if (nested.rank() == 1) {
			values.add(nested);
		}
	}

	/**
	 * A matrix of open width whose entries are packed to the left, as words or features
	 * are, gives lists of just those entries. Any other gives its dense form. Either way,
	 * padding the lists gives what {@code tf.sparse.to_dense} does.
	 */
	static Tensor fromSparse(List<Tensor> parts, TensorSpec spec, CallControl control) {
		long[] indices = parts.get(0).toLongArray();
		Tensor values = parts.get(1);
		long[] shape = parts.get(2).toLongArray();
		if (shape.length == 2 && (spec.shape().numDimensions() != 2 || spec.shape().get(1) < 0)) {
			control.beforeCopy(new OutputSize(shape[0], Long.BYTES * shape[0]));
			long[] splits = packedSplits(indices, shape);
			if (splits.length > 0) {
				return fromRagged(List.of(values, Tensor.of(splits)), control);
			}
		}
		long bytes = (long) Math.min(Long.MAX_VALUE / 4.0,
				Arrays.stream(shape)
					.asDoubleStream()
					.reduce(Math.max(Integer.BYTES, values.type().byteSize()), (a, b) -> a * b));
		control.beforeCopy(new OutputSize(bytes, 2 * bytes));
		return scatter(indices, values, Tensor.zeros(values.type(), shape));
	}

	/**
	 * Returns nothing unless the entries are in order, leave no gaps and fill the width.
	 */
	private static long[] packedSplits(long[] indices, long[] shape) {
		long[] lengths = Tensor.zeros(DType.INT64, shape[0] + 1).toLongArray();
		for (int entry = 0; entry < indices.length; entry += 2) {
			long row = indices[entry];
			if (row < ((entry > 0) ? indices[entry - 2] : 0) || row >= shape[0]
					|| indices[entry + 1] != lengths[(int) row + 1]++) {
				return new long[0];
			}
		}
		if (Arrays.stream(lengths).max().orElse(0) != shape[1]) {
			return new long[0];
		}
		Arrays.parallelPrefix(lengths, Long::sum);
		return lengths;
	}

	private static Tensor scatter(long[] indices, Tensor values, Tensor zeros) {
		int[] places = new int[values.size()];
		for (int i = 0; i < indices.length; i++) {
			int length = zeros.dim(i % zeros.rank());
			if (indices[i] < 0 || indices[i] >= length) {
				throw new TfException(StatusCode.INTERNAL, "A sparse output has an index outside its shape.", "");
			}
			places[i / zeros.rank()] = places[i / zeros.rank()] * length + (int) indices[i];
		}
		if (values.type() == DType.STRING) {
			byte[][] dense = zeros.toByteStrings();
			byte[][] given = values.toByteStrings();
			IntStream.range(0, places.length).forEach(entry -> dense[places[entry]] = given[entry]);
			return Tensor.ofByteStrings(dense).reshape(zeros.shape().asArray());
		}
		int width = values.type().byteSize();
		ByteBuffer dense = ByteBuffer.allocate((int) zeros.byteSize());
		ByteBuffer given = values.toBuffer();
		IntStream.range(0, places.length)
			.forEach(entry -> dense.put(places[entry] * width, given, entry * width, width));
		return Tensor.of(values.type(), dense, zeros.shape().asArray());
	}

	private static void requireRank(Tensor nested, TensorSpec spec, int atLeast) {
		if (nested.rank() < atLeast || (!spec.shape().isUnknown() && nested.rank() != spec.shape().numDimensions())) {
			throw new InvalidInputException("The input %s got lists nested %s deep.".formatted(spec, nested.rank()),
					"Give it one level of lists for each of its dimensions.");
		}
	}

}
