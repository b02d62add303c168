package io.tensorflux.monitoring;

import java.time.Instant;

import org.jspecify.annotations.Nullable;

import io.tensorflux.Tensors;

/**
 * One sampled call that a model answered.
 *
 * @param time when it was answered
 * @param model the model's name
 * @param version the version that answered
 * @param signature the signature that was called
 * @param traceId the caller's trace, or null if the application traces none
 * @param inputs the arguments with their batch axis, without the excluded ones
 * @param outputs the answer with its batch axis, without the excluded outputs
 */
public record LoggedCall(Instant time, String model, long version, String signature, @Nullable String traceId,
		Tensors inputs, Tensors outputs) {
}
