package io.tensorflux.tables.internal;

import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;

/** One row of a table, as a function's inputs see it. */
public interface TableRow {

	/** Estimates a cell's bytes on the heap, and a list's from its first element. */
	static long bytesOf(@Nullable Object cell) {
		if (cell instanceof String text) {
			return 48L + text.length();
		}
		if (cell instanceof Number || cell instanceof Boolean) {
			return 24;
		}
		if (cell instanceof List<?> list && !list.isEmpty()) {
			return 24 + list.size() * bytesOf(list.get(0));
		}
		if (cell instanceof Map<?, ?> map) {
			return SparkVector.filledBytes(map) + map.values().stream().mapToLong(value -> 96 + bytesOf(value)).sum();
		}
		return 24L + ((cell instanceof byte[] binary) ? binary.length : 0);
	}

	/**
	 * Returns the columns of each input.
	 * @throws InvalidInputException if the row could not be read, or lacks a column
	 */
	ColumnBinding binding();

	/**
	 * Returns a cell for that input: a number, a boolean, a string, bytes, a tensor, or
	 * lists of those. It is null if the cell is empty.
	 * @param input a scalar if several columns are gathered into the input
	 * @throws InvalidInputException if the cell does not spell such a value
	 */
	@Nullable Object value(int column, TensorSpec input);

}
