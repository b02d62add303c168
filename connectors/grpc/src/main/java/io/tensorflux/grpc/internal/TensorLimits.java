package io.tensorflux.grpc.internal;

import java.util.Arrays;
import java.util.function.LongConsumer;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.internal.BinaryTensors;
import io.tensorflux.web.internal.RefusedException;
import io.tensorflux.web.internal.WebOptions;

/**
 * Checks what a tensor's shape claims, before anything is allocated on its word.
 *
 * @param options the limits
 * @param allocating charges the request for memory, or throws
 */
record TensorLimits(WebOptions options, LongConsumer allocating) {

	/**
	 * Returns how many elements a shape has. It is a double, since a shape may overflow
	 * anything else.
	 */
	double count(TensorSpec spec, long[] dims) {
		if (dims.length > this.options.json().maxRank()) {
			throw BinaryTensors.mistake(spec,
					"has more than " + this.options.json().maxRank() + " dimensions, which is the limit");
		}
		if (Arrays.stream(dims).anyMatch(dim -> dim < 0)) {
			throw BinaryTensors.mistake(spec, "has a negative length in its shape " + Arrays.toString(dims));
		}
		return BinaryTensors.count(dims, this.allocating);
	}

	/**
	 * Charges for a tensor that a short message makes, which may be no larger than a
	 * message.
	 */
	void reserve(String what, double bytes) {
		if (bytes > this.options.maxBodySize()) {
			throw RefusedException.tooLarge(what, this.options.maxBodySize());
		}
		this.allocating.accept((long) bytes);
	}

	static Tensor rectangular(String name, Tensor output) {
		if (output.isRagged()) {
			throw new InvalidInputException("The output '" + name + "' is ragged, which this protocol cannot carry.",
					"Send one row at a time, or use REST's :predict.");
		}
		return output;
	}

}
