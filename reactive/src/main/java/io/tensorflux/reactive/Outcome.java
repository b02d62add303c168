package io.tensorflux.reactive;

import java.util.Optional;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensors;

/**
 * An element of a stream beside its answer or its error. Exactly one of those is present.
 *
 * @param <T> the element's type
 * @param input the element
 * @param answer its row of each output
 * @param error why it has no answer
 */
public record Outcome<T>(T input, Optional<Tensors> answer, Optional<Throwable> error) {

	/** Refuses both, or neither. */
	public Outcome {
		if (answer.isPresent() == error.isPresent()) {
			throw new InvalidInputException("An outcome has an answer or an error.", "Give exactly one.");
		}
	}

	/**
	 * A row beside its answer or its error, for a {@link TfClient} that returns the
	 * application's own types. Exactly one of those is present.
	 *
	 * @param <T> the row's type
	 * @param <A> the answer's type
	 * @param input the row
	 * @param answer its answer
	 * @param error why it has no answer
	 */
	public record Typed<T, A>(T input, Optional<A> answer, Optional<Throwable> error) {

		/** Refuses both, or neither. */
		public Typed {
			if (answer.isPresent() == error.isPresent()) {
				throw new InvalidInputException("An outcome has an answer or an error.", "Give exactly one.");
			}
		}

	}

}
