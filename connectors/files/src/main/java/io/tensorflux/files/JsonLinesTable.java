package io.tensorflux.files;

import java.io.BufferedReader;
import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;

/**
 * A file with one JSON object on each line. For a model with one input, a line may also
 * be just that input's value.
 */
final class JsonLinesTable extends KeyedTable {

	private @Nullable InputStreams file;

	private BufferedReader lines = new BufferedReader(Reader.nullReader());

	private long line;

	private long readForThisLine;

	JsonLinesTable(Path path, ReadOptions options) {
		super(path, options);
	}

	@Override
	void start() throws IOException {
		this.file = own(new InputStreams(this.path));
		this.lines = new BufferedReader(new FilterReader(this.file.text()) {
			@Override
			public int read(char[] buffer, int offset, int length) throws IOException {
				JsonLinesTable.this.readForThisLine += length;
				if (JsonLinesTable.this.readForThisLine > MAX_ROW) {
					throw new InvalidInputException("The next line has more than " + MAX_ROW + " characters.",
							"Put one row on each line, not all in one array.");
				}
				return super.read(buffer, offset, length);
			}
		});
	}

	@Override
	@Nullable SourceRow next() throws IOException {
		String text;
		do {
			this.readForThisLine = 0;
			text = this.lines.readLine();
			this.line++;
		}
		while (text != null && text.isBlank());
		if (text == null) {
			return null;
		}
		try {
			Object row = JsonCells.parse(text);
			if (row instanceof Map<?, ?> object && !JsonCells.isBinary(object)) {
				return new SourceRow(layout(object.keySet().stream().map(String::valueOf).toList()), this.line,
						object.values().toArray(), text, text.length());
			}
			String name = this.options.inputs()
				.only()
				.orElseThrow(() -> new InvalidInputException("The line is not a JSON object.",
						"Write one object on each line."))
				.name();
			return new SourceRow(layout(List.of(name)), this.line, new Object[] { row }, text, text.length());
		}
		catch (InvalidInputException bad) {
			return new SourceRow(Layout.bad(this, List.of(), String.valueOf(bad.getMessage())), this.line,
					new Object[0], text, text.length());
		}
	}

	@Override
	double fractionRead() throws IOException {
		return Objects.requireNonNull(this.file).fraction();
	}

	@Override
	String spell(SourceRow row) {
		return String.valueOf(row.original());
	}

}
