package io.tensorflux.files;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import io.tensorflux.InvalidInputException;

/** A table in which each row names its own columns. */
abstract class KeyedTable extends Table {

	private static final int MAX_COLUMNS = 100_000;

	private static final int MAX_KEPT_LAYOUTS = 256;

	private final Map<List<String>, Layout> layouts = new HashMap<>();

	private boolean started;

	KeyedTable(Path path, ReadOptions options) {
		super(path, options);
	}

	Layout layout(List<String> names) {
		if (this.layouts.size() > MAX_KEPT_LAYOUTS) {
			this.layouts.clear();
		}
		return this.layouts.computeIfAbsent(names, absent -> Layout.of(this, names));
	}

	/**
	 * If not one of the first rows fits the model, the file is the wrong one, and
	 * rejecting each row would help nobody.
	 */
	@Override
	List<FileRow> nextBlock() {
		List<FileRow> block = super.nextBlock();
		if (!this.started && block.size() > 1 && block.stream().allMatch(row -> row.error().isPresent())) {
			throw new InvalidInputException("None of the first rows of %s fits the model. In line %s: %s"
				.formatted(this.path, block.get(0).line(), block.get(0).error().orElseThrow()), "");
		}
		this.started = true;
		return block;
	}

	/** It reads the whole file once more, since the last row may bring a new column. */
	@Override
	List<Column> columns() {
		Map<String, Column> columns = new LinkedHashMap<>();
		Table again = open(this.path, this.options);
		try {
			for (List<FileRow> block = again.nextBlock(); !block.isEmpty(); block = again.nextBlock()) {
				block.stream().filter(row -> row.error().isEmpty()).forEach(row -> {
					for (int i = 0; i < row.columns().size(); i++) {
						columns.merge(row.columns().get(i), Column.of(row.columns().get(i), row.source.cells()[i]),
								Column::merge);
					}
				});
				if (columns.size() > MAX_COLUMNS) {
					throw new InvalidInputException(
							"The rows of " + this.path + " have more than " + MAX_COLUMNS + " different keys.",
							"Write them to JSON Lines.");
				}
			}
		}
		finally {
			again.close();
		}
		return columns.values().stream().map(Column::settled).toList();
	}

}
