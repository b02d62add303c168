package io.tensorflux.files;

import java.util.Collections;
import java.util.List;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.tables.internal.ColumnBinding;

/** The columns that some rows share, and how they bind to the inputs or why not. */
record RowLayout(Table table, List<String> names, @Nullable ColumnBinding binding, @Nullable String problem) {

	/** Binds the columns to the inputs, or throws. */
	static RowLayout of(Table table, List<String> names) {
		return new RowLayout(table, names, table.options.signature().bind(names), null);
	}

	/** The only input takes the cell at that place, whatever the columns are named. */
	static RowLayout forOnlyInput(Table table, List<String> names, int place, String label) {
		InputSpecs inputs = table.options.inputs();
		TensorSpec only = inputs.only().orElseThrow();
		List<List<Integer>> places = inputs.specs()
			.stream()
			.map(input -> input.equals(only) ? List.of(place) : List.<Integer>of())
			.toList();
		return new RowLayout(table, names, new ColumnBinding(Collections.nCopies(place + 1, label), places), null);
	}

	static RowLayout bad(Table table, List<String> names, String problem) {
		return new RowLayout(table, names, null, problem);
	}

	ColumnBinding requireBinding() {
		if (this.binding == null) {
			throw new InvalidInputException(String.valueOf(this.problem), "");
		}
		return this.binding;
	}

}
