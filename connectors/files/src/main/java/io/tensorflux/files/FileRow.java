package io.tensorflux.files;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.tensorflux.tables.internal.RowAnswer;
import io.tensorflux.tables.internal.TableRow;

/** One row of a file. Once it is scored, it has an answer or an error. */
public final class FileRow {

	final SourceRow source;

	/** Null until it is scored. */
	final @Nullable RowAnswer result;

	FileRow(SourceRow source, @Nullable RowAnswer result) {
		this.source = source;
		this.result = result;
	}

	/**
	 * Returns the line on which it starts, or its number in a format without lines. Both
	 * count from 1.
	 */
	public long line() {
		return this.source.line();
	}

	/** Returns the names of its columns, in the file's order. */
	public List<String> columns() {
		return this.source.layout().names();
	}

	/**
	 * Returns a cell as the file has it. In CSV that is text. Other formats also give
	 * numbers, booleans, bytes, times, lists, maps and null. A column that the row lacks
	 * gives null.
	 */
	public @Nullable Object get(String column) {
		int place = columns().indexOf(column);
		if (this.source.original() instanceof CsvLine line) {
			return (place >= 0 && place < line.size()) ? line.cell(place) : null;
		}
		return (place >= 0 && place < this.source.cells().length) ? this.source.cells()[place] : null;
	}

	/**
	 * Returns its row of each output, by name, or nothing if it is bad or not yet scored.
	 * Values are {@code Float}, {@code Double}, {@code Integer}, {@code Long},
	 * {@code Boolean} or {@code String}, in lists as deep as the row's rank. A uint64 is
	 * a {@code BigDecimal}, and a string is a {@code byte[]} if it is not UTF-8 or its
	 * output is named {@code *_bytes}.
	 */
	public Map<String, Object> answer() {
		List<Object> values = values();
		Map<String, Object> answer = new LinkedHashMap<>();
		for (int i = 0; i < values.size(); i++) {
			answer.put(this.source.layout().table().options.signature().outputs().get(i).name(), values.get(i));
		}
		return answer;
	}

	/** Returns why it could not be read or scored. */
	public Optional<String> error() {
		return Optional.ofNullable((this.result != null) ? this.result.problem() : this.source.layout().problem());
	}

	@Override
	public String toString() {
		return "row at line " + line();
	}

	long bytes() {
		long bytes = this.source.bytes();
		for (Object value : values()) {
			bytes += TableRow.bytesOf(value);
		}
		return bytes;
	}

	private List<Object> values() {
		return (this.result != null) ? this.result.values() : List.of();
	}

}
