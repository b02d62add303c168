package io.tensorflux.spi;

import java.util.List;
import java.util.Set;

import org.tensorflow.ndarray.Shape;

/**
 * What a graph says about merging the rows of several calls into one call, or splitting
 * one.
 *
 * @param reason why, naming the op that decided it
 * @param outputs the shapes of the outputs as far as they are known, if it is proven
 * @param conditions the ops that keep rows apart only for some values. A call of several
 * parts checks those, and fails if its parts must run alone. Rows may then be merged in
 * no other way, and never split.
 */
public record RowProof(Outcome outcome, String reason, List<Shape> outputs, Set<String> conditions) {

	public static RowProof mixed(String reason) {
		return new RowProof(Outcome.MIXED, reason, List.of(), Set.of());
	}

	public static RowProof unknown(String reason) {
		return new RowProof(Outcome.UNKNOWN, reason, List.of(), Set.of());
	}

	/** What the rows pass can find. */
	public enum Outcome {

		/**
		 * Each row gets the answer that it would get alone, among rows that have the same
		 * values for the inputs without a batch axis.
		 */
		PROVEN,

		/** An op lets rows affect each other. */
		MIXED,

		/** Neither could be shown. */
		UNKNOWN

	}

}
