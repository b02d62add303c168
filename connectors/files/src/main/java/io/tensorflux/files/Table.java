package io.tensorflux.files;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.tables.internal.BlockSize;
import io.tensorflux.tables.internal.TableScorer;

/** An input that is being read. A subclass knows one format. */
abstract class Table {

	/** The most characters or bytes in one row. */
	static final int MAX_ROW = 16 << 20;

	final Path path;

	final ReadOptions options;

	final List<String> notes = new ArrayList<>();

	/** The share of the input that has been read. */
	volatile double fraction;

	private final List<Closeable> resources = new ArrayList<>();

	private long lastLine;

	Table(Path path, ReadOptions options) {
		this.path = path;
		this.options = options;
	}

	static Table open(Path path, ReadOptions options) {
		if (!Files.exists(path)) {
			throw new InvalidInputException("There is no file " + path + ".",
					"Give a file of rows, or a folder of pictures.");
		}
		Table table = Files.isDirectory(path) ? new PictureTable(path, options) : switch (Format.of(path)) {
			case CSV, TSV -> new CsvTable(path, options);
			case JSON_LINES -> new JsonLinesTable(path, options);
			case PARQUET -> new ParquetTable(path, options);
			case TFRECORD -> new TfRecordTable(path, options);
		};
		try {
			table.start();
			return table;
		}
		catch (IOException | RuntimeException failure) {
			table.close();
			throw table.explain(failure);
		}
	}

	/** Opens the input, and reads up to its first row. */
	abstract void start() throws IOException;

	/** Returns the next row, or null at the end. */
	abstract @Nullable SourceRow next() throws IOException;

	abstract double fractionRead() throws IOException;

	/**
	 * Returns every column that any row has. It may be called after closing, and on any
	 * thread.
	 */
	abstract List<Column> columns();

	/** Returns a cell as that input takes it. */
	@Nullable Object value(SourceRow row, int column, TensorSpec input) {
		return Cells.forInput(row.cells()[column], input, DecimalMark.USUAL);
	}

	/**
	 * Returns the cells of a row that was scored, for a format that has types. They suit
	 * {@link #columns}.
	 */
	@Nullable Object[] typedCells(SourceRow row) {
		return row.cells();
	}

	/** Returns a row as the rejects file shows it. */
	String spell(SourceRow row) {
		Map<String, @Nullable Object> cells = new LinkedHashMap<>();
		IntStream.range(0, row.layout().names.size())
			.forEach(column -> cells.put(row.layout().names.get(column), row.cells()[column]));
		return JsonCells.text(cells);
	}

	/** Returns the next rows, or none at the end. */
	List<FileRow> nextBlock() {
		try {
			List<FileRow> block = new ArrayList<>();
			BlockSize size = new BlockSize();
			for (SourceRow row = next(); row != null; row = next()) {
				block.add(new FileRow(row, null));
				this.lastLine = row.line();
				if (size.isFullWith(row.bytes(), TableScorer.BLOCK_ROWS)) {
					break;
				}
			}
			this.fraction = fractionRead();
			return block;
		}
		catch (IOException | RuntimeException failure) {
			throw explain(failure);
		}
	}

	/** Has something closed with the table. */
	<T extends Closeable> T own(T resource) {
		this.resources.add(0, resource);
		return resource;
	}

	/** Binds the columns that all rows have, or refuses the file. */
	Layout requireLayout(List<String> names) {
		Layout layout = Layout.of(this, names);
		layout.binding();
		return layout;
	}

	void close() {
		this.resources.forEach(IOUtils::closeQuietly);
	}

	private TfException explain(Exception failure) {
		String where = this.path + " cannot be read" + ((this.lastLine > 0) ? " after line " + this.lastLine : "")
				+ ". ";
		if (failure instanceof TfException known) {
			return new TfException(known.code(), where + known.problem(), known.fix(), known);
		}
		Throwable cause = failure;
		while (cause.getCause() != null) {
			cause = cause.getCause();
		}
		if (cause instanceof CharacterCodingException) {
			return new InvalidInputException(where + "It is not UTF-8 text.",
					"Save it as UTF-8, which Excel calls CSV UTF-8.");
		}
		return new TfException(StatusCode.INVALID_ARGUMENT,
				where + ((cause instanceof EOFException) ? "It ends too early"
						: String.valueOf(cause).replaceFirst("\\.$", "")) + ".",
				"Check that it is whole, and has the format that its name tells.", failure);
	}

}
