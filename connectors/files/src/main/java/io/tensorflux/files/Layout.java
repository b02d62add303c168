package io.tensorflux.files;

import java.util.Collections;
import java.util.List;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.tables.internal.ColumnBinding;

/**
 * The columns that some rows of a table share, and how they bind to the inputs or why
 * they do not.
 */
final class Layout {

	final Table table;

	/** The columns that are passed through. */
	final List<String> names;

	final @Nullable String problem;

	private final @Nullable ColumnBinding binding;

	private Layout(Table table, List<String> names, @Nullable ColumnBinding binding, @Nullable String problem) {
		this.table = table;
		this.names = List.copyOf(names);
		this.binding = binding;
		this.problem = problem;
	}

	static Layout of(Table table, List<String> names) {
		try {
			return new Layout(table, names, ColumnBinding.of(table.options.inputs(), names, table.options.columns()),
					null);
		}
		catch (InvalidInputException unbound) {
			return bad(table, names, String.valueOf(unbound.getMessage()));
		}
	}

	/** The only input takes the cell at that place, whatever the columns are named. */
	static Layout forOnlyInput(Table table, List<String> names, int place, String label) {
		TensorSpec only = table.options.inputs().only().orElseThrow();
		return new Layout(table, names,
				new ColumnBinding(Collections.nCopies(place + 1, label),
						table.options.inputs()
							.specs()
							.stream()
							.map(input -> input.equals(only) ? List.of(place) : List.<Integer>of())
							.toList()),
				null);
	}

	static Layout bad(Table table, List<String> names, String problem) {
		return new Layout(table, names, null, problem);
	}

	ColumnBinding binding() {
		if (this.binding == null) {
			throw new InvalidInputException(String.valueOf(this.problem), "");
		}
		return this.binding;
	}

}
