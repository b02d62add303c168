package io.tensorflux.tables.spi;

import java.io.Serializable;

import io.tensorflux.InvalidInputException;

/** An output as a column. Its cells are plain Java values, or nested lists of them. */
public interface AnswerColumn extends Serializable {

	String name();

	Kind kind();

	/**
	 * Returns how deep the lists of {@link #typed} are. An unknown rank is one flat list.
	 */
	int typedRank();

	/**
	 * Returns a cell for a format whose columns have types.
	 * @throws InvalidInputException if such a column cannot hold it
	 */
	Object typed(Object cell);

	/**
	 * The Java types of values. An unsigned long is a {@code BigDecimal}, and a text that
	 * is not UTF-8 is its bytes.
	 */
	enum Kind {

		BOOLEAN, INT, LONG, UNSIGNED_LONG, FLOAT, DOUBLE, TEXT, BYTES

	}

}
