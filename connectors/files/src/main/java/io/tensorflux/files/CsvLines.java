package io.tensorflux.files;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;

import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import de.siegmar.fastcsv.reader.RecordType;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;

/** The records of a CSV file, read with one separator. Blank ones are left out. */
final class CsvLines implements Closeable {

	final InputStreams file;

	private final Iterator<Line> lines;

	CsvLines(Path path, char separator) throws IOException {
		this.file = new InputStreams(path);
		try {
			this.lines = CsvReader.builder()
				.fieldSeparator(separator)
				.extraFieldStrategy(FieldMismatchStrategy.IGNORE)
				.missingFieldStrategy(FieldMismatchStrategy.IGNORE)
				.allowUnclosedQuote(false)
				.trimWhitespacesAroundQuotes(true)
				.maxBufferSize(Table.MAX_ROW)
				.build(new Handler(), this.file.text())
				.iterator();
		}
		catch (IOException | RuntimeException failure) {
			this.file.close();
			throw failure;
		}
	}

	/** Returns the next line that is not blank, or null at the end. */
	@Nullable Line next() {
		return next(false);
	}

	/**
	 * Is like {@link #next()}, but may count a line of nothing but separators as a row.
	 */
	@Nullable Line next(boolean withEmptyRows) {
		try {
			while (this.lines.hasNext()) {
				Line line = this.lines.next();
				// One quoted, empty cell is how programs write an empty text in a file of
				// one column.
				if (line.filled() > 0 || (line.cells.length == 1 && line.quoted.get(0))
						|| (withEmptyRows && line.cells.length > 1)) {
					return line;
				}
			}
			return null;
		}
		catch (CsvParseException broken) {
			throw new InvalidInputException(broken.getMessage()
					+ Optional.ofNullable(broken.getCause()).map(cause -> ": " + cause.getMessage()).orElse("") + ".",
					"Close each quote, and double any quote inside a quoted cell. Where rows end is otherwise unclear.");
		}
	}

	@Override
	public void close() throws IOException {
		this.file.close();
	}

	/** One record. */
	static final class Line {

		final long number;

		final String[] cells;

		final BitSet quoted;

		Line(long number, String[] cells, BitSet quoted) {
			this.number = number;
			this.cells = cells;
			this.quoted = quoted;
		}

		/** Returns how many cells it has up to the last that is not blank. */
		int filled() {
			int count = this.cells.length;
			while (count > 0 && this.cells[count - 1].isBlank()) {
				count--;
			}
			return count;
		}

	}

	/** The library's own records do not say which cells were quoted. */
	private static final class Handler extends CsvCallbackHandler<Line> {

		private static final int MAX_CELLS = 1 << 20;

		private final List<String> cells = new ArrayList<>();

		private BitSet quoted = new BitSet();

		private long number;

		private long characters;

		@Override
		protected void beginRecord(long startingLine) {
			this.number = startingLine;
			this.cells.clear();
			this.quoted = new BitSet(0);
			this.characters = 0;
		}

		@Override
		protected void addField(char[] buffer, int offset, int length, boolean isQuoted) {
			this.characters += length;
			if (this.characters > Table.MAX_ROW || this.cells.size() >= MAX_CELLS) {
				throw new CsvParseException(
						"a row may have " + Table.MAX_ROW + " characters and " + MAX_CELLS + " cells");
			}
			this.quoted.set(this.cells.size(), isQuoted);
			this.cells.add(new String(buffer, offset, length));
		}

		@Override
		protected Line buildRecord() {
			return new Line(this.number, this.cells.toArray(String[]::new), this.quoted);
		}

		@Override
		protected RecordType getRecordType() {
			return RecordType.DATA;
		}

		@Override
		protected int getFieldCount() {
			return this.cells.size();
		}

		@Override
		protected void setComment(char[] buffer, int offset, int length) {
			// Comments are not switched on.
		}

		@Override
		protected void setEmpty() {
			// An empty line is a record without cells, which is passed over.
		}

	}

}
