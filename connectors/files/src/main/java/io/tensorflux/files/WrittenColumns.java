package io.tensorflux.files;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.tables.internal.AnswerColumn;

/** The input's columns and the answer's, for an output that names them only once. */
final class WrittenColumns {

	final List<TypedColumn> passed;

	final List<AnswerColumn> answers;

	final List<String> names;

	private final Map<String, Integer> places = new HashMap<>();

	private @Nullable RowLayout lastInOrder;

	WrittenColumns(Table table) {
		this.passed = table.columns().stream().map(TypedColumn::settled).toList();
		this.names = this.passed.stream().map(TypedColumn::name).toList();
		this.answers = table.options.signature().answerColumns(this.names);
		this.names.forEach(name -> this.places.putIfAbsent(name, this.places.size()));
	}

	boolean isInOrder(SourceRow row) {
		if (row.layout().equals(this.lastInOrder) || row.layout().names().equals(this.names)) {
			this.lastInOrder = row.layout();
			return true;
		}
		return false;
	}

	/** Puts a row's cells in the order of the passed columns. More may follow those. */
	@Nullable Object[] arrange(SourceRow row, @Nullable Object[] given) {
		if (isInOrder(row)) {
			return given;
		}
		@Nullable Object[] cells = new Object[this.names.size()];
		for (int i = 0; i < row.layout().names().size(); i++) {
			Integer place = this.places.get(row.layout().names().get(i));
			if (place == null || this.places.size() < this.names.size()) {
				throw new InvalidInputException("Its column '" + row.layout().names().get(i)
						+ "' has no place in the output, which has the first file's columns.", "");
			}
			cells[place] = given[i];
		}
		return cells;
	}

	/** Renames the columns that are repeated, or have no name, like pandas' index. */
	static List<String> distinct(List<String> names) {
		Set<String> taken = new HashSet<>(names);
		Set<String> distinct = new LinkedHashSet<>();
		for (String name : names) {
			if (name.isEmpty() || !distinct.add(name)) {
				String made = (name.isEmpty() ? "column" : name) + "_" + (distinct.size() + 1);
				while (!taken.add(made)) {
					made += "_";
				}
				distinct.add(made);
			}
		}
		return List.copyOf(distinct);
	}

}
