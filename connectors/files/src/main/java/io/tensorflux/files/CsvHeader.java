package io.tensorflux.files;

import java.io.IOException;
import java.util.List;

import io.tensorflux.InvalidInputException;

/**
 * A CSV file's header, and the separator that it shows. It is the line near the top that
 * names the most inputs, so a title above it does no harm.
 */
record CsvHeader(char separator, CsvLine line, long namedInputs, int linesAbove) {

	private static final int MAX_LINES_ABOVE = 50;

	static CsvHeader find(Part part, ReadOptions options) throws IOException {
		CsvHeader best = null;
		InvalidInputException broken = null;
		for (char separator : ((part.format() == FileFormat.TSV) ? "\t,;|" : ",;\t|").toCharArray()) {
			try (OpenedFile file = new OpenedFile(part)) {
				CsvLines lines = new CsvLines(file, separator);
				for (int above = 0; above <= MAX_LINES_ABOVE; above++) {
					CsvLine line = lines.next();
					if (line == null) {
						break;
					}
					CsvHeader candidate = new CsvHeader(separator, line,
							options.signature().countNamedInputs(List.of(line.cells())), above);
					best = (best == null || candidate.isBetterThan(best)) ? candidate : best;
					if (candidate.namedInputs > 0 && candidate.namedInputs >= options.inputs().required().size()
							&& line.filled() > 1) {
						return best;
					}
				}
			}
			catch (InvalidInputException wrongSeparatorOrBrokenQuotes) {
				broken = (broken != null) ? broken : wrongSeparatorOrBrokenQuotes;
			}
		}
		if (best == null) {
			throw (broken != null) ? broken
					: new InvalidInputException("It is empty.", "Give a header, and a line for each row.");
		}
		return best;
	}

	/**
	 * Among lines that name equally many inputs, a wider one wins only if it is the same
	 * line under another separator, or the next after a one-word title. A later line that
	 * happens to hold an input's name is a row.
	 */
	private boolean isBetterThan(CsvHeader other) {
		if (this.namedInputs != other.namedInputs) {
			return this.namedInputs > other.namedInputs;
		}
		boolean sameLine = this.line.number() == other.line.number();
		boolean afterTitle = this.separator == other.separator && this.linesAbove == other.linesAbove + 1
				&& other.line.filled() == 1;
		return (sameLine || afterTitle) && this.line.filled() > other.line.filled();
	}

}
