package io.tensorflux.files;

import java.io.IOException;
import java.util.BitSet;
import java.util.Iterator;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import de.siegmar.fastcsv.reader.FieldModifier;
import de.siegmar.fastcsv.reader.StringArrayHandler;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.Utf8;

/** The records of a CSV file, read with one separator. Blank ones are left out. */
final class CsvLines implements FieldModifier {

	private static final int MAX_CELLS = 1 << 20;

	private final Iterator<String[]> records;

	private long number;

	private BitSet quoted = new BitSet();

	CsvLines(OpenedFile file, char separator) throws IOException {
		this.records = CsvReader.builder()
			.fieldSeparator(separator)
			.extraFieldStrategy(FieldMismatchStrategy.IGNORE)
			.missingFieldStrategy(FieldMismatchStrategy.IGNORE)
			.allowUnclosedQuote(false)
			.trimWhitespacesAroundQuotes(true)
			.maxBufferSize(Table.MAX_ROW)
			.build(StringArrayHandler
				.of(cells -> cells.maxFields(MAX_CELLS).maxRecordSize(Table.MAX_ROW).fieldModifier(this)),
					Utf8.reader(file.bytes()))
			.iterator();
	}

	/** Returns the next line that is not blank, or null at the end. */
	@Nullable Line next(boolean separatorsAreARow) {
		try {
			while (this.records.hasNext()) {
				String[] cells = this.records.next();
				Line line = new Line(this.number, cells, this.quoted);
				// In a file of one column, programs write an empty text as "".
				if (line.filled() > 0 || (cells.length == 1 && this.quoted.get(0))
						|| (separatorsAreARow && cells.length > 1)) {
					return line;
				}
			}
			return null;
		}
		catch (CsvParseException broken) {
			String cause = (broken.getCause() != null) ? ": " + broken.getCause().getMessage() : "";
			throw new InvalidInputException(broken.getMessage() + cause + ".",
					"Close each quote, and double any quote inside a quoted cell. Where rows end is otherwise unclear.");
		}
	}

	/** Notes the line and the quoted cells, which the library's records leave out. */
	@Override
	public String modify(long line, int column, boolean isQuoted, String cell) {
		if (column == 0) {
			this.number = line;
			this.quoted = new BitSet(0);
		}
		this.quoted.set(column, isQuoted);
		return cell;
	}

	@SuppressWarnings("ArrayRecordComponent")
	record Line(long number, String[] cells, BitSet quoted) {

		/** Returns how many cells it has up to the last that is not blank. */
		int filled() {
			int count = this.cells.length;
			while (count > 0 && this.cells[count - 1].isBlank()) {
				count--;
			}
			return count;
		}

	}

}
