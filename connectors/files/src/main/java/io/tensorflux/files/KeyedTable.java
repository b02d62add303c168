package io.tensorflux.files;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;

/** A table in which each row names its own columns. */
abstract class KeyedTable extends Table {

	private static final int MAX_COLUMNS = 100_000;

	private static final int MAX_KEPT_LAYOUTS = 256;

	private final Map<List<String>, RowLayout> layouts = new HashMap<>();

	KeyedTable(OpenedFile file, ReadOptions options) {
		super(file, options);
	}

	/** Returns a row that could not be read. */
	SourceRow badRow(long line, String problem, @Nullable String text) {
		return new SourceRow(RowLayout.bad(this, List.of(), problem), line, new Object[0], text,
				StringUtils.length(text));
	}

	RowLayout layout(List<String> names) {
		if (this.layouts.size() > MAX_KEPT_LAYOUTS) {
			this.layouts.clear();
		}
		return this.layouts.computeIfAbsent(names, absent -> {
			try {
				return bind(names);
			}
			catch (InvalidInputException unbound) {
				return RowLayout.bad(this, names, String.valueOf(unbound.getMessage()));
			}
		});
	}

	/** Binds a row's keys to the inputs, or throws. */
	RowLayout bind(List<String> names) {
		return RowLayout.of(this, names);
	}

	/**
	 * If not one of the first rows fits the model, the file is the wrong one, and
	 * rejecting each row would help nobody.
	 */
	@Override
	List<FileRow> nextBlock() {
		boolean first = this.lastLine == 0;
		List<FileRow> block = super.nextBlock();
		if (first && block.size() > 1 && block.stream().allMatch(row -> row.error().isPresent())) {
			throw new InvalidInputException("None of the first rows of %s fits the model. In line %s: %s"
				.formatted(this.file, block.get(0).line(), block.get(0).error().orElseThrow()), "");
		}
		return block;
	}

	/** Reads the whole file once more, since the last row may bring a new column. */
	@Override
	List<TypedColumn> columns() {
		Map<String, TypedColumn> columns = new LinkedHashMap<>();
		Table again = open(this.file.part, this.options);
		try (again.file) {
			for (List<FileRow> block = again.nextBlock(); !block.isEmpty(); block = again.nextBlock()) {
				block.stream().filter(row -> row.error().isEmpty()).forEach(row -> {
					for (int i = 0; i < row.columns().size(); i++) {
						columns.merge(row.columns().get(i), TypedColumn.of(row.columns().get(i), row.source.cells()[i]),
								TypedColumn::merge);
					}
				});
				if (columns.size() > MAX_COLUMNS) {
					throw new InvalidInputException(
							"The rows of " + this.file + " have more than " + MAX_COLUMNS + " different keys.",
							"Write them to JSON Lines.");
				}
			}
		}
		return List.copyOf(columns.values());
	}

}
