package io.tensorflux.serving.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.CallInput;

/**
 * What inputs must have in common to share a batch.
 *
 * @param kind whether they are rows or whole arguments
 * @param names the names of their tensors
 * @param types the types of their tensors
 * @param lengths for each tensor its rank and its inner lengths. A length that may be
 * padded is rounded up to its bucket's.
 * @param order where rows may be padded, how each inner length compares with each other.
 * Padding to the longest keeps that order, so it cannot make a mask that is too short fit
 * its ids.
 * @param shared the values of the inputs without a batch axis, of which a batch has one
 * @param outputs the outputs that they want, so that none pays for another's large one
 */
record RowShape(CallInput.Kind kind, List<String> names, List<DType> types, List<Integer> lengths, List<Integer> order,
		List<Tensor> shared, @Nullable Set<String> outputs) {

	/** Shorter rows cost so little that they all share one bucket. */
	private static final int SMALLEST_BUCKET = 8;

	/** Returns the shape of an input, of which the named tensors may be padded. */
	static RowShape of(CallInput input, Set<String> padded) {
		Tensors tensors = input.tensors();
		List<DType> types = new ArrayList<>();
		List<Integer> lengths = new ArrayList<>();
		List<Integer> unpadded = new ArrayList<>();
		List<Integer> order = new ArrayList<>();
		for (int i = 0; i < tensors.size(); i++) {
			Tensor tensor = tensors.get(i);
			types.add(tensor.type());
			lengths.add(tensor.rank());
			for (int axis = (input.kind() == CallInput.Kind.ROW) ? 0 : 1; axis < tensor.rank(); axis++) {
				int length = tensor.dim(axis);
				lengths.add(padded.contains(tensors.names().get(i)) ? bucket(length) : length);
				if (!padded.isEmpty()) {
					unpadded.forEach(earlier -> order.add(Integer.compare(earlier, length)));
					unpadded.add(length);
				}
			}
		}
		return new RowShape(input.kind(), tensors.names(), types, lengths, order, input.sharedValues(),
				input.outputs());
	}

	/**
	 * Buckets double, so padding at most doubles a row. An empty row may be an error, and
	 * is never padded.
	 */
	private static int bucket(int length) {
		return (length <= 0) ? length : Math.max(SMALLEST_BUCKET, Integer.highestOneBit(2 * length - 1));
	}

}
