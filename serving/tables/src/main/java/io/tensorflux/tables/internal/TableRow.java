package io.tensorflux.tables.internal;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;

/** One row of a table, as a function's inputs see it. */
public interface TableRow {

	/**
	 * Returns the columns of each input.
	 * @throws InvalidInputException if the row could not be read, or lacks a column
	 */
	ColumnBinding binding();

	/**
	 * Returns a cell for that input: a number, a boolean, a string, bytes, a tensor, or
	 * lists of those. It is null if the cell is empty.
	 * @throws InvalidInputException if the cell does not spell such a value
	 */
	@Nullable Object value(int column, TensorSpec input);

}
