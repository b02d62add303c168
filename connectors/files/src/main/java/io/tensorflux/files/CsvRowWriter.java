package io.tensorflux.files;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import org.jspecify.annotations.Nullable;

import io.tensorflux.tables.internal.AnswerColumn;

/** Writes CSV or TSV. A list is one cell of JSON. */
final class CsvRowWriter implements RowWriter {

	private static final String FORMULA_STARTS = "=+-@\t\r";

	/** A signed number starts as a formula does, but can run nothing. */
	private static final Pattern NUMBER = Pattern
		.compile("[-+](?:[\\d.,' \\u00A0\\u202F]*+(?:[eE][-+]?\\d++)?%?|(?i:inf|infinity|nan))");

	private final CsvWriter csv;

	private final WrittenColumns columns;

	CsvRowWriter(OutputStream out, char separator, Table table) {
		this.csv = csv(separator).build(out);
		this.columns = new WrittenColumns(table);
		Stream<String> answers = this.columns.answers.stream().map(AnswerColumn::name);
		this.csv.writeRecord(Stream.concat(this.columns.names.stream(), answers).map(CsvRowWriter::cell).toList());
	}

	static CsvWriter.CsvWriterBuilder csv(char separator) {
		return CsvWriter.builder().fieldSeparator(separator).lineDelimiter(LineDelimiter.LF);
	}

	/**
	 * Returns a cell's text. What a spreadsheet would run as a formula gains an
	 * apostrophe, which makes it text there.
	 */
	static String cell(@Nullable Object value) {
		String text = JsonCells.text(value);
		int start = 0;
		while (start < text.length() && text.charAt(start) == ' ') {
			start++;
		}
		boolean formula = start < text.length() && FORMULA_STARTS.indexOf(text.charAt(start)) >= 0
				&& !isPlainNumber(text, start) && !NUMBER.matcher(text.strip()).matches();
		return formula ? "'" + text : text;
	}

	/** A quick test that spares most negative numbers the slower pattern. */
	private static boolean isPlainNumber(String text, int start) {
		int end = start + 1;
		while (end < text.length()
				&& (text.charAt(end) == '.' || (text.charAt(end) >= '0' && text.charAt(end) <= '9'))) {
			end++;
		}
		return text.charAt(start) == '-' && end == text.length();
	}

	@Override
	public void write(SourceRow row, List<Object> answer) {
		@Nullable Object[] cells = this.columns.arrange(row, row.cells());
		int passed = this.columns.passed.size();
		String[] texts = new String[passed + answer.size()];
		Arrays.setAll(texts, column -> cell((column < passed) ? cells[column] : answer.get(column - passed)));
		this.csv.writeRecord(texts);
	}

	@Override
	public void close() throws IOException {
		this.csv.close();
	}

}
