package io.tensorflux.files;

import java.io.EOFException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;

import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.tables.internal.TableScorer;

/** An input that is being read. A subclass knows one format. */
abstract class Table {

	/** The most characters or bytes in one row. */
	static final int MAX_ROW = 16 << 20;

	final OpenedFile file;

	final ReadOptions options;

	final CopyOnWriteArrayList<String> notes = new CopyOnWriteArrayList<>();

	/** The share of the input that has been read. */
	volatile double fraction;

	long lastLine;

	/** A subclass's constructor reads up to the first row. */
	Table(OpenedFile file, ReadOptions options) {
		this.file = file;
		this.options = options;
	}

	/** Opens one file. The caller must close the table's file. */
	static Table open(Part part, ReadOptions options) {
		FileFormat format = part.format();
		OpenedFile file = new OpenedFile(part);
		try {
			return switch (format) {
				case CSV, TSV -> new CsvTable(file, options);
				case JSON_LINES -> new JsonLinesTable(file, options);
				case PARQUET -> new ParquetTable(file, options);
				case TFRECORD -> new TfRecordTable(file, options);
				case XLSX -> new XlsxTable(file, options);
			};
		}
		catch (IOException | RuntimeException failure) {
			file.close();
			throw explain(file + " cannot be read. ", failure);
		}
	}

	/** Returns the next row, or null at the end. */
	abstract @Nullable SourceRow next() throws IOException;

	double fractionRead() throws IOException {
		return this.file.fractionRead();
	}

	/** Returns every column that any row has. It works after closing, on any thread. */
	abstract List<TypedColumn> columns();

	/** Returns what its writer noted about types, if that holds for those columns. */
	ParquetNotes typeNotes(List<TypedColumn> written) {
		return ParquetNotes.NONE;
	}

	/** Returns the decimal mark that it has been read with, and the cell behind that. */
	Map<DecimalMark, String> markBasis() {
		return Map.of();
	}

	/** Returns a cell as that input takes it. */
	@Nullable Object value(SourceRow row, int column, TensorSpec input) {
		return CellParser.forInput(row.cells()[column], input, this.options.markInText());
	}

	/** Returns a scored row's cells in the types of {@link #columns}. */
	@Nullable Object[] typedCells(SourceRow row) {
		return row.cells();
	}

	/** Returns a row as the rejects file shows it. */
	String spell(SourceRow row) {
		Map<String, @Nullable Object> cells = new LinkedHashMap<>();
		IntStream.range(0, row.layout().names().size())
			.forEach(column -> cells.put(row.layout().names().get(column), row.cells()[column]));
		return JsonCells.text(cells);
	}

	/** Returns the next rows, or none at the end. */
	List<FileRow> nextBlock() {
		try {
			List<FileRow> block = new ArrayList<>();
			LongPredicate endsBlock = TableScorer.blockEnd(() -> TableScorer.BLOCK_ROWS);
			for (SourceRow row = next(); row != null; row = next()) {
				block.add(new FileRow(row, null));
				this.lastLine = row.line();
				if (endsBlock.test(row.bytes())) {
					break;
				}
			}
			this.fraction = fractionRead();
			return block;
		}
		catch (IOException | RuntimeException failure) {
			throw explain(
					this.file + " cannot be read" + ((this.lastLine > 0) ? " after line " + this.lastLine : "") + ". ",
					failure);
		}
	}

	static TfException explain(String where, Exception failure) {
		if (failure instanceof TfException known) {
			return new TfException(known.code(), where + known.problem(), known.fix(), known);
		}
		Throwable cause = ExceptionUtils.getRootCause(failure);
		if (cause instanceof CharacterCodingException) {
			return new InvalidInputException(where + "It is not UTF-8 text, or not in the encoding that was named.",
					"Name its encoding, as with --encoding=windows-1252 or withEncoding, or save it as UTF-8.");
		}
		return new TfException(StatusCode.INVALID_ARGUMENT,
				where + ((cause instanceof EOFException) ? "It ends too early"
						: String.valueOf(cause).replaceFirst("\\.$", "")) + ".",
				"Check that it is whole, and has the format that its name tells.", failure);
	}

}
