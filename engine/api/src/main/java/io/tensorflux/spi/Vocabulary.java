package io.tensorflux.spi;

import java.util.stream.Stream;

import io.tensorflux.Tensor;

/**
 * The values that an input is known to have, because it goes straight into lookup tables
 * that never change. The model treats any other value as unknown. It is immutable.
 */
public interface Vocabulary {

	/** Counts the elements of an input that none of its tables has. */
	long countUnknown(Tensor values);

	/** Returns the entries as text. A number is written in decimal. */
	Stream<String> entries();

}
