package io.tensorflux.codecs.spi;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;

/**
 * What a missing number means to one caller.
 *
 * @param isNaN whether the caller has declared that it means NaN
 * @param howToDeclare the sentence that tells a caller of this front end how to declare
 * that, or an empty one where nobody can
 */
public record Missing(boolean isNaN, String howToDeclare) {

	/** Refuses a missing number, and offers no alternative. */
	public static final Missing REFUSED = new Missing(false, "");

	/**
	 * Takes a front end's setting.
	 * @param declaration what its user does to turn it on, such as
	 * {@code pass --missing=nan}
	 */
	public static Missing of(boolean isNaN, String declaration) {
		return new Missing(isNaN, "If a missing number means NaN to the model, " + declaration + ".");
	}

	/** Tells whether NaN stands in for a missing value of that type. */
	public boolean fills(@Nullable DType type) {
		return this.isNaN && type != null && type.isFloating();
	}

	/** Returns the error for a missing value of that type. */
	public InvalidInputException refusal(@Nullable DType type, String problem) {
		return new InvalidInputException(problem,
				(!this.isNaN && type != null && type.isFloating()) ? this.howToDeclare : "");
	}

}
