package io.tensorflux.tables.internal;

import java.io.Serializable;
import java.util.List;

import io.tensorflux.internal.support.ErrorText;

/**
 * Which of a table's columns give each input of a function.
 *
 * @param names the table's columns
 * @param columnsByInput the places of each input's columns, in the order of the inputs;
 * none for an input that keeps its default
 */
public record ColumnBinding(List<String> names, List<List<Integer>> columnsByInput) implements Serializable {

	/** Names a column in a message. */
	public String describe(int column) {
		return "column " + (column + 1) + " ('" + ErrorText.shorten(this.names.get(column).strip()) + "')";
	}

}
