package io.tensorflux.files;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.JsonLines;
import io.tensorflux.codecs.spi.Utf8;
import io.tensorflux.serving.spi.batch.Rows;

/**
 * A file with one JSON object on each line, or with an array of them. For a model with
 * one input, a row may also be just that input's value.
 */
final class JsonLinesTable extends KeyedTable {

	private static final long MAX_BYTES_FOR_A_CHAR = 3;

	private final @Nullable JsonLines lines;

	private final @Nullable JsonValues values;

	JsonLinesTable(OpenedFile file, ReadOptions options) throws IOException {
		super(file, options);
		InputStream bytes = new BufferedInputStream(file.bytes());
		this.values = JsonValues.areIn(bytes, rankOfBareRows()) ? new JsonValues(Utf8.reader(bytes)) : null;
		this.lines = (this.values == null) ? JsonLines.ofFile(bytes, MAX_BYTES_FOR_A_CHAR * MAX_ROW) : null;
	}

	@Override
	@Nullable SourceRow next() throws IOException {
		return (this.values != null) ? nextValue(this.values) : nextLine(Objects.requireNonNull(this.lines));
	}

	/** Spark leaves out the key of a null, so an absent float is a missing number. */
	@Override
	RowLayout bind(List<String> names) {
		List<String> absent = this.options.signature().absentFloats(names);
		this.file.part.input().noteMissingKeys(this.options.missing().isNaN() ? absent : List.of());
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

	/**
	 * Returns how deep the lists of a row that is just a value are, or -1 if that cannot
	 * tell an array of such rows from one line of JSON Lines.
	 */
	private int rankOfBareRows() {
		return this.options.inputs()
			.only()
			.filter(input -> this.file.part.name().matches("(?is).*\\.json" + Compression.ENDING + "?"))
			.map(input -> Rows.rowOf(input).shape().numDimensions())
			.orElse(-1);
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
