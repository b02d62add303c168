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
		@Nullable Object[] cells = {};
		int passed = 0;
		// Most rows of a CSV file can be copied whole, which is far cheaper than by cell.
		if (row.original() instanceof CsvLine line && row.layout().table() instanceof CsvTable table
				&& table.isWrittenAsIs(line, this.separator) && this.columns.isInOrder(row) && !answer.isEmpty()
				&& this.guard.leavesAlone(line)) {
			this.out.append(line.text()).append(this.separator);
		}
		else {
			cells = this.columns.arrange(row, row.cells());
			passed = this.columns.passed.size();
		}
		String[] texts = new String[passed + answer.size()];
		for (int column = 0; column < texts.length; column++) {
			texts[column] = this.guard.cell((column < passed) ? cells[column] : answer.get(column - passed));
		}
		this.csv.writeRecord(texts);
	}

	@Override
	public void close() throws IOException {
		this.csv.close();
	}

}
