package io.tensorflux.files;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.JsonLines;
import io.tensorflux.codecs.spi.Utf8;

/**
 * A file with one JSON object on each line, or with an array of them. For a model with
 * one input, a row may also be just that input's value.
 */
final class JsonLinesTable extends KeyedTable {

	private static final long MAX_BYTES_FOR_A_CHAR = 3;

	private final @Nullable JsonLines lines;

	private final @Nullable JsonValues values;

	/**
	 * The keys of floats that every row so far has left out, or null before the first.
	 */
	private @Nullable Set<String> neverGiven;

	JsonLinesTable(OpenedFile file, ReadOptions options) throws IOException {
		super(file, options);
		InputStream bytes = new BufferedInputStream(file.bytes());
		this.values = JsonValues.areIn(bytes) ? new JsonValues(Utf8.reader(bytes)) : null;
		this.lines = (this.values == null) ? JsonLines.ofFile(bytes, MAX_BYTES_FOR_A_CHAR * MAX_ROW) : null;
	}

	@Override
	@Nullable SourceRow next() throws IOException {
		SourceRow row = (this.values != null) ? nextValue(this.values) : nextLine(Objects.requireNonNull(this.lines));
		// A misspelt key must not pass for a number that is missing in every row.
		if (row == null && this.options.missing().isNaN() && this.neverGiven != null && !this.neverGiven.isEmpty()) {
			throw new InvalidInputException("No row has the keys " + this.neverGiven + ".",
					"Rename a key, say which to use, or write null for a missing number.");
		}
		return row;
	}

	/** Spark leaves out the key of a null, so an absent float is a missing number. */
	@Override
	RowLayout bind(List<String> names) {
		List<String> absent = this.options.signature().absentFloats(names);
		this.neverGiven = Objects.requireNonNullElse(this.neverGiven, new HashSet<>(absent));
		this.neverGiven.retainAll(absent);
		try {
			List<String> bound = this.options.missing().isNaN()
					? Stream.concat(names.stream(), absent.stream()).toList() : names;
			return new RowLayout(this, names, this.options.signature().bind(bound), null);
		}
		catch (InvalidInputException unbound) {
			throw (absent.isEmpty() || this.options.missing().isNaN()) ? unbound : new InvalidInputException(
					unbound.problem(), unbound.fix() + " " + this.options.missing().howToDeclare());
		}
	}

	@Override
	@Nullable Object value(SourceRow row, int column, TensorSpec input) {
		return (column < row.cells().length) ? super.value(row, column, input) : null;
	}

	@Override
	String spell(SourceRow row) {
		return (row.original() instanceof String text) ? text : super.spell(row);
	}

	private @Nullable SourceRow nextValue(JsonValues values) {
		return values.advance() ? row(values.value(), values.number, null) : null;
	}

	private @Nullable SourceRow nextLine(JsonLines lines) throws IOException {
		JsonLines.Line line;
		String text;
		do {
			line = lines.next();
			if (line == null) {
				return null;
			}
			text = line.json().toText();
		}
		while (text.isBlank());
		if (text.length() > MAX_ROW) {
			throw new InvalidInputException("Line " + line.number() + " has more than " + MAX_ROW + " characters.",
					"Write one row on each line.");
		}
		try {
			return row(JsonCells.parse(text), line.number(), text);
		}
		catch (InvalidInputException bad) {
			return badRow(line.number(), String.valueOf(bad.getMessage()), text);
		}
	}

	private SourceRow row(@Nullable Object row, long line, @Nullable String text) {
		// The estimate for a list trusts its first element, which the text's length
		// mends.
		long length = (text != null) ? text.length() : Objects.requireNonNull(this.values).charactersInRow;
		if (row instanceof Map<?, ?> object && !JsonCells.isBinary(object)) {
			return new SourceRow(layout(object.keySet().stream().map(String::valueOf).toList()), line,
					object.values().toArray(), text, length);
		}
		return this.options.inputs()
			.only()
			.map(input -> new SourceRow(layout(List.of(input.name())), line, new Object[] { row }, text, length))
			.orElseGet(() -> badRow(line, "The row is not a JSON object. Write one object for each row.",
					(text != null) ? text : JsonCells.text(row)));
	}

}
