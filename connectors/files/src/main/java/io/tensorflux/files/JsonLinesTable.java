package io.tensorflux.files;

import java.io.IOException;
import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.JsonLines;

/**
 * A file with one JSON object on each line. For a model with one input, a line may also
 * be just that input's value.
 */
final class JsonLinesTable extends KeyedTable {

	private static final long MAX_BYTES_FOR_A_CHAR = 3;

	private final JsonLines lines;

	JsonLinesTable(OpenedFile file, ReadOptions options) throws IOException {
		super(file, options);
		this.lines = JsonLines.ofFile(file.bytes(), MAX_BYTES_FOR_A_CHAR * MAX_ROW);
	}

	@Override
	@Nullable SourceRow next() throws IOException {
		JsonLines.Line line;
		String text;
		do {
			line = this.lines.next();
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
			Object row = JsonCells.parse(text);
			if (row instanceof Map<?, ?> object && !JsonCells.isBinary(object)) {
				return new SourceRow(layout(object.keySet().stream().map(String::valueOf).toList()), line.number(),
						object.values().toArray(), text, text.length());
			}
			String name = this.options.inputs()
				.only()
				.orElseThrow(() -> new InvalidInputException("The line is not a JSON object.",
						"Write one object on each line."))
				.name();
			return new SourceRow(layout(List.of(name)), line.number(), new Object[] { row }, text, text.length());
		}
		catch (InvalidInputException bad) {
			return badRow(line.number(), String.valueOf(bad.getMessage()), text);
		}
	}

	@Override
	String spell(SourceRow row) {
		return String.valueOf(row.original());
	}

}
