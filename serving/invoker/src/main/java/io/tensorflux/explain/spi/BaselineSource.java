package io.tensorflux.explain.spi;

import java.util.Optional;

import io.tensorflux.Tensors;
import io.tensorflux.spi.SavedSignature;

/** A service that knows a typical row for a version that ships none. */
public interface BaselineSource {

	/**
	 * Returns a row, without a batch axis, if every required input has a typical value.
	 * It may block. Callers of the model are never shown these values.
	 */
	Optional<Tensors> typicalRow(SavedSignature function);

}
