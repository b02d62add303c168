package io.tensorflux.reactive.internal.batch;

import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Turns a stream's elements into units for one version of a function, and back.
 *
 * @param <I> the elements
 * @param <O> what is emitted for each
 * @param toUnit what it throws is that element's error
 * @param toResult what it throws ends the stream
 */
public record Codec<I, O>(Function<? super I, Unit> toUnit, BiFunction<? super I, Unit, ? extends O> toResult) {

	/** Never throws: a bad element gives a unit that has failed. */
	Unit unit(I element) {
		try {
			return this.toUnit.apply(element);
		}
		catch (RuntimeException | Error failure) {
			return Unit.failed(failure);
		}
	}

}
