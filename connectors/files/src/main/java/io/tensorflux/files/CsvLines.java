package io.tensorflux.files;

import java.io.IOException;
import java.io.Reader;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.Utf8;

/**
 * The records of a CSV file, read with one separator. Programs quote in three ways, and
 * the first record that tells which may be the file's last. A CSV library must know
 * before it starts, so records are split here, where one can be tried in each way.
 */
final class CsvLines {

	private static final int MAX_CELLS = 1 << 20;

	private static final int END = -1;

	private static final BitSet NONE_QUOTED = new BitSet(0);

	private static final String HOW_TO_QUOTE = "Close each quote, and put a cell that holds one in quotes and double it. "
			+ "Where rows end is otherwise unclear.";

	/** How many cells the header has, or 0 until it has been read. */
	int width;

	/** How many blank lines were left out that may have been meant as rows. */
	long passedOver;

	private final Part part;

	private final Reader text;

	private final char separator;

	private final StringBuilder cells = new StringBuilder();

	/** Where the cells of the record that is being read end. */
	private int[] ends = new int[1 << 15];

	/** Holds the text from the start of the next record. */
	private char[] buffer = new char[1 << 15];

	private int start;

	private int end;

	private long number = 1;

	private Quoting quoting = Quoting.DOUBLED;

	/** Whether the file has been searched for its way of quoting. */
	private boolean knowsQuoting;

	/** Whether a record has needed its quotes, which shows that they are not bare. */
	private boolean needsQuotes;

	CsvLines(OpenedFile file, char separator) throws IOException {
		this.part = file.part;
		this.text = Utf8.reader(file.bytes());
		this.separator = separator;
	}

	/**
	 * Returns the next line that is not blank, or null at the end. A line with an empty
	 * cell for each of several columns is a row of missing values.
	 */
	@Nullable CsvLine next() throws IOException {
		while (charAt(0) != END) {
			CsvLine line = plain();
			line = (line != null) ? line : read();
			this.start += line.next();
			this.number += line.breaks() + 1;
			// In a file of one column, programs write an empty text as "".
			if (line.filled() > 0
					|| ((line.size() == 1) ? line.quoted().get(0) : this.width > 0 && line.size() >= this.width)) {
				return line;
			}
			if (this.width == 1 || (this.width > 1 && line.size() > 1)) {
				this.passedOver++;
			}
		}
		return null;
	}

	/**
	 * Takes a record that has no quote and lies in the buffer, as most do, in one pass.
	 */
	private @Nullable CsvLine plain() {
		int count = 0;
		for (int at = 0; at < Math.min(this.end - this.start - 1, this.ends.length); at++) {
			char next = this.buffer[this.start + at];
			this.ends[count] = at;
			count += (next == this.separator) ? 1 : 0;
			if (next == '"') {
				return null;
			}
			if (next == '\n' || next == '\r') {
				int ending = (next == '\r' && this.buffer[this.start + at + 1] == '\n') ? 2 : 1;
				return new CsvLine(this.number, new String(this.buffer, this.start, at),
						Arrays.copyOf(this.ends, count + 1), NONE_QUOTED, true, at + ending, 0);
			}
		}
		return null;
	}

	private CsvLine read() throws IOException {
		CsvLine line = parse(this.quoting, 0);
		if (line != null && line.quoted().isEmpty()) {
			return line;
		}
		if (line != null && !this.knowsQuoting && this.width > 0 && line.text().contains("\\\\")) {
			this.knowsQuoting = true;
			this.quoting = firstQuoting();
			line = parse(this.quoting, 0);
		}
		if (line == null || !fits(line)) {
			Quoting other = (this.quoting == Quoting.DOUBLED) ? Quoting.BACKSLASH : Quoting.DOUBLED;
			CsvLine again = parse(other, 0);
			if (again != null && fits(again)) {
				this.quoting = other;
				line = again;
			}
		}
		line = this.needsQuotes ? line : quotedOrBare(line);
		if (line == null) {
			throw new InvalidInputException(
					"A quote in line " + this.number + " is never closed, or more text follows the closing one.",
					HOW_TO_QUOTE);
		}
		return line;
	}

	/**
	 * Two backslashes in quotes are one to Spark, and only a quote in a quoted cell tells
	 * who wrote the file. So this reads it once more, up to the first such cell.
	 */
	private Quoting firstQuoting() throws IOException {
		try (OpenedFile file = new OpenedFile(this.part)) {
			CsvLines all = new CsvLines(file, this.separator);
			all.knowsQuoting = true;
			for (CsvLine line = all.next(); line != null; line = all.next()) {
				all.width = (line.size() == this.width) ? this.width : all.width;
				if (line.quoted().stream().mapToObj(line::cell).anyMatch(cell -> cell.contains("\""))) {
					break;
				}
			}
			return all.quoting;
		}
	}

	/**
	 * Many programs write TSV without quoting, and two quotes that merely stand in its
	 * texts can look like one cell around the rows between them.
	 */
	private @Nullable CsvLine quotedOrBare(@Nullable CsvLine quoted) throws IOException {
		CsvLine bare = bare(0);
		boolean tabs = this.separator == '\t';
		if (quoted == null || !fits(quoted)) {
			return (tabs && (quoted == null || fits(bare))) ? bare : quoted;
		}
		boolean holdsRows = false;
		boolean alike = false;
		for (CsvLine inner = bare; this.width > 1 && fits(bare) && inner.next() < quoted.next() && !alike;) {
			inner = bare(inner.next());
			holdsRows |= fits(inner);
			alike = fits(inner) && inner.resembles(bare);
		}
		if (tabs && alike) {
			return bare;
		}
		// A text of several lines often holds commas, but seldom tabs.
		if (tabs ? holdsRows : alike) {
			throw new InvalidInputException(
					"A quote in line %d closes in line %d, but its lines look like separate rows."
						.formatted(this.number, this.number + quoted.breaks()),
					HOW_TO_QUOTE);
		}
		this.needsQuotes = this.width > 0 && (!fits(bare) || quoted.breaks() > 0);
		return quoted;
	}

	private boolean fits(CsvLine line) {
		return this.width == 0 || line.size() == this.width;
	}

	private CsvLine bare(int from) throws IOException {
		return Objects.requireNonNull(parse(Quoting.BARE, from));
	}

	/** Returns the record at that offset, or null if its quotes do not work that way. */
	private @Nullable CsvLine parse(Quoting way, int from) throws IOException {
		this.cells.setLength(0);
		BitSet quoted = NONE_QUOTED;
		int breaks = 0;
		for (int at = from, count = 0; count < MAX_CELLS; at++, count++) {
			int first = at;
			at = afterSpaces(at);
			if (charAt(at) == '"' && way != Quoting.BARE) {
				for (int next = charAt(++at);; next = charAt(++at)) {
					if (next == END || at + 2 >= Table.MAX_ROW) {
						return null;
					}
					if (next == way.escape && (charAt(at + 1) == '"' || charAt(at + 1) == way.escape)) {
						next = charAt(++at);
					}
					else if (next == '"') {
						break;
					}
					breaks += (next == '\n' || (next == '\r' && charAt(at + 1) != '\n')) ? 1 : 0;
					this.cells.append((char) next);
				}
				at = afterSpaces(at + 1);
				if (!endsCell(charAt(at))) {
					return null;
				}
				quoted = quoted.isEmpty() ? new BitSet() : quoted;
				quoted.set(count);
			}
			else {
				while (!endsCell(charAt(at))) {
					at++;
				}
				this.cells.append(this.buffer, this.start + first, at - first);
			}
			this.ends = (count < this.ends.length) ? this.ends : Arrays.copyOf(this.ends, 2 * count);
			this.ends[count] = this.cells.length();
			int last = charAt(at);
			if (last != this.separator) {
				int ending = (last == END) ? 0 : (last == '\r' && charAt(at + 1) == '\n') ? 2 : 1;
				return new CsvLine(this.number, this.cells.toString(), Arrays.copyOf(this.ends, count + 1), quoted,
						false, at + ending, breaks);
			}
			this.cells.append(this.separator);
		}
		throw tooLong(MAX_CELLS + " cells");
	}

	private int afterSpaces(int from) throws IOException {
		int at = from;
		while (charAt(at) <= ' ' && !endsCell(charAt(at))) {
			at++;
		}
		return at;
	}

	private boolean endsCell(int next) {
		return next == this.separator || next == '\n' || next == '\r' || next == END;
	}

	/** Returns the character at that offset from the start of the next record. */
	private int charAt(int offset) throws IOException {
		return (this.start + offset < this.end || readMore()) ? this.buffer[this.start + offset] : END;
	}

	private boolean readMore() throws IOException {
		if (this.end == this.buffer.length) {
			this.end -= this.start;
			if (this.end >= Table.MAX_ROW) {
				throw tooLong(Table.MAX_ROW + " characters");
			}
			System.arraycopy(this.buffer, this.start, this.buffer, 0, this.end);
			this.start = 0;
			if (this.end > this.buffer.length / 2 && this.buffer.length < Table.MAX_ROW) {
				this.buffer = Arrays.copyOf(this.buffer, 2 * this.buffer.length);
			}
		}
		int count = this.text.read(this.buffer, this.end, this.buffer.length - this.end);
		this.end += Math.max(0, count);
		return count > 0;
	}

	private InvalidInputException tooLong(String limit) {
		return new InvalidInputException("Line " + this.number + " has more than " + limit + ".",
				"Write one row on each line.");
	}

	private enum Quoting {

		/** A quote in a quoted cell is doubled, as RFC 4180 has it. */
		DOUBLED('"'),

		/** Spark puts a backslash before a quote or a backslash in a quoted cell. */
		BACKSLASH('\\'),

		/** A quote is a character like any other. */
		BARE('"');

		final char escape;

		Quoting(char escape) {
			this.escape = escape;
		}

	}

}
