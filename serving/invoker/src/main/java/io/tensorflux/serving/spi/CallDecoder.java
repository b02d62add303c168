package io.tensorflux.serving.spi;

import java.util.List;

import io.tensorflux.serving.spi.batch.CallInput;

/** Turns what a front end has received into the inputs of a call. */
@FunctionalInterface
public interface CallDecoder {

	/**
	 * Decodes for the version that will answer, whose signature decides the types. What
	 * it throws fails the whole call; return {@link CallInput#failed} to fail one input.
	 */
	List<CallInput> decode(LeasedVersion version);

}
