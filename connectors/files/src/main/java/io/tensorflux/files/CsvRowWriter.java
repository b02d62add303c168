package io.tensorflux.files;

import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import org.jspecify.annotations.Nullable;

import io.tensorflux.tables.internal.AnswerColumn;

/** Writes CSV or TSV. A list is one cell of JSON. */
final class CsvRowWriter implements RowWriter {

	private final char separator;

	private final Writer out;

	private final CsvWriter csv;

	private final WrittenColumns columns;

	private final FormulaGuard guard;

	CsvRowWriter(OutputStream out, char separator, Table table, FormulaGuard guard) {
		this.guard = guard;
		this.separator = separator;
		this.out = new BufferedWriter(new OutputStreamWriter(out, StandardCharsets.UTF_8));
		this.csv = csv(separator).bufferSize(0).build(this.out);
		this.columns = new WrittenColumns(table);
		Stream<String> answers = this.columns.answers.stream().map(AnswerColumn::name);
		this.csv.writeRecord(Stream.concat(this.columns.names.stream(), answers).map(guard::cell).toList());
	}

	static CsvWriter.CsvWriterBuilder csv(char separator) {
		return CsvWriter.builder().fieldSeparator(separator).lineDelimiter(LineDelimiter.LF);
	}

	@Override
	public void write(SourceRow row, List<Object> answer) throws IOException {
		@Nullable Object[] cells = this.columns.arrange(row, row.cells());
		int passed = this.columns.passed.size();
		// Most rows of a CSV file can be copied whole, which is far cheaper than by cell.
		String line = (cells == row.cells() && !answer.isEmpty() && row.layout().table() instanceof CsvTable table)
				? table.writtenAs(row, this.separator) : null;
		int copied = 0;
		if (line != null && this.guard.leavesAlone(cells)) {
			this.out.append(line).append(this.separator);
			copied = passed;
		}
		String[] texts = new String[passed + answer.size() - copied];
		for (int column = copied; column < passed + answer.size(); column++) {
			texts[column - copied] = this.guard.cell((column < passed) ? cells[column] : answer.get(column - passed));
		}
		this.csv.writeRecord(texts);
	}

	@Override
	public void close() throws IOException {
		this.csv.close();
	}

}
