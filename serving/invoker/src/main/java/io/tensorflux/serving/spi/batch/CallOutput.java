package io.tensorflux.serving.spi.batch;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;

/**
 * What became of one input. Exactly one of the answer and the error is present.
 *
 * @param input the input
 * @param answer its outputs
 * @param error why it has none
 */
public record CallOutput(CallInput input, @Nullable Tensors answer, @Nullable Throwable error) {

	public static CallOutput answered(CallInput input, Tensors answer) {
		return new CallOutput(input, answer, null);
	}

	public static CallOutput failed(CallInput input, Throwable error) {
		return new CallOutput(input, null, error);
	}

	/** Returns the answer, or throws the error. */
	public Tensors get() {
		if (this.answer != null) {
			return this.answer;
		}
		if (this.error instanceof Error fatal) {
			throw fatal;
		}
		throw (this.error instanceof RuntimeException unchecked) ? unchecked
				: new TfException(StatusCode.UNKNOWN, "The call failed: " + this.error + ".", "", this.error);
	}

}
