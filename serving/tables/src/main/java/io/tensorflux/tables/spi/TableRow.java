package io.tensorflux.tables.spi;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.tables.internal.BlockSize;

/** One row of a table, as a function's inputs see it. */
public interface TableRow {

	/** Returns roughly what a cell takes on the heap. */
	static long bytesOf(@Nullable Object cell) {
		return BlockSize.bytesOf(cell);
	}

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
