package io.tensorflux.repository.spi;

import java.util.Optional;
import java.util.function.Function;

import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.repository.internal.Samples;
import io.tensorflux.spi.SavedSignature;

/**
 * One recorded call, from a file of samples or a request log.
 *
 * @param signature the signature that was called
 * @param inputs its arguments
 * @param outputs its answer, without the outputs that a log left out
 */
public record Sample(String signature, Tensors inputs, Tensors outputs) {

	/** The version of the format of a request log's lines. */
	public static final int LOG_FORMAT = 1;

	/** Reads one JSON object. It is no sample if it has neither request nor response. */
	public static Optional<Sample> parse(JsonBody object, Function<String, SavedSignature> signatures) {
		return Samples.parse(object, signatures);
	}

}
