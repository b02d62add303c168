package io.tensorflux.reactive.spi;

import java.util.function.BiFunction;
import java.util.function.Function;

import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * Turns a stream's elements into inputs for one version of a function, and the outputs
 * into what is emitted.
 *
 * @param <I> the elements
 * @param <O> what is emitted for each
 * @param toInput what it throws is that element's error
 * @param toResult what it throws ends the stream
 */
public record StreamCodec<I, O>(Function<? super I, CallInput> toInput,
		BiFunction<? super I, CallOutput, ? extends O> toResult) {
}
