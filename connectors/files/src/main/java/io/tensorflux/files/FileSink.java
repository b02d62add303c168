package io.tensorflux.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

import de.siegmar.fastcsv.writer.CsvWriter;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * One job's output and rejects. A cancellation may close it from another thread, so its
 * methods are synchronized.
 */
final class FileSink {

	private final Path output;

	private final Path rejectsPath;

	private final Consumer<? super ScoringProgress> listener;

	private final FormulaGuard guard;

	private final PendingFile file;

	private final Set<Table> tables = new LinkedHashSet<>();

	private final long start = System.nanoTime();

	private long lastReport = this.start;

	private @Nullable RowWriter writer;

	private @Nullable PendingFile rejectsFile;

	private @Nullable CsvWriter rejects;

	private long scored;

	private long rejected;

	private boolean closed;

	FileSink(Path output, @Nullable Path rejects, Consumer<? super ScoringProgress> listener, boolean verbatim) {
		this.guard = new FormulaGuard(verbatim);
		this.output = output;
		this.rejectsPath = (rejects != null) ? rejects : output.resolveSibling(output.getFileName() + ".rejects.csv");
		this.listener = listener;
		if (FileFormat.of(output) == FileFormat.TFRECORD) {
			throw new ConfigurationException("TFRecord files are only read.", "Write .csv, .tsv, .jsonl or .parquet.");
		}
		try {
			requireDifferent(output, this.rejectsPath);
			this.file = new PendingFile(output);
		}
		catch (IOException failure) {
			throw explain(failure);
		}
	}

	/** Registers a table, so that an input without rows still gives its columns. */
	synchronized void expect(Table table) {
		try {
			if (this.tables.add(table)) {
				requireDifferent(table.file.path, this.output);
				requireDifferent(table.file.path, this.rejectsPath);
			}
		}
		catch (IOException | RuntimeException failure) {
			table.file.close();
			throw explain(failure);
		}
	}

	/** Returns false if the sink has been closed. */
	synchronized boolean write(List<FileRow> rows) {
		if (this.closed) {
			return false;
		}
		Table table = rows.get(0).source.layout().table();
		expect(table);
		try {
			for (FileRow row : rows) {
				write(row);
			}
		}
		catch (IOException | RuntimeException failure) {
			throw explain(failure);
		}
		if (System.nanoTime() - this.lastReport >= TimeUnit.SECONDS.toNanos(1)) {
			this.lastReport = System.nanoTime();
			this.listener.accept(progress(table.fraction));
		}
		return true;
	}

	/** Publishes the rejects first, so that an output is never seen without them. */
	synchronized ScoringProgress commit() {
		try {
			if (!this.closed) {
				(this.tables.isEmpty() ? this.file.out : writer()).close();
				if (this.rejects != null && this.rejectsFile != null) {
					this.rejects.close();
					this.rejectsFile.commit();
				}
				else if (Files.isRegularFile(this.rejectsPath)) {
					Files.delete(this.rejectsPath);
				}
				this.file.commit();
			}
			return progress(1);
		}
		catch (IOException | RuntimeException failure) {
			throw explain(failure);
		}
	}

	synchronized void close() {
		this.closed = true;
		IOUtils.closeQuietly(this.file, this.rejectsFile);
	}

	private void write(FileRow row) throws IOException {
		if (row.error().isPresent()) {
			reject(row.source, row.error().get());
			return;
		}
		if (row.result == null) {
			throw new ConfigurationException("The " + row + " has not been scored.",
					"Put transform(scoring.score()) before the sink.");
		}
		RowWriter rows = writer();
		try {
			rows.write(row.source, row.result.values());
			this.scored++;
		}
		catch (InvalidInputException unfit) {
			reject(row.source, String.valueOf(unfit.getMessage()));
		}
	}

	private RowWriter writer() throws IOException {
		if (this.writer == null) {
			Table first = this.tables.iterator().next();
			this.writer = switch (FileFormat.of(this.output)) {
				case JSON_LINES -> new JsonLinesRowWriter(this.file.out);
				case PARQUET -> new ParquetRowWriter(this.file.out, first);
				case TSV -> new CsvRowWriter(this.file.out, '\t', first, this.guard);
				default -> new CsvRowWriter(this.file.out, ',', first, this.guard);
			};
		}
		return this.writer;
	}

	private void reject(SourceRow row, String reason) throws IOException {
		if (this.rejects == null) {
			this.rejectsFile = new PendingFile(this.rejectsPath);
			this.rejects = CsvRowWriter.csv(',').build(this.rejectsFile.out).writeRecord("line", "reason", "row");
		}
		this.rejects.writeRecord(Long.toString(row.line()), this.guard.cell(reason),
				this.guard.cell(row.layout().table().spell(row)));
		this.rejected++;
	}

	private ScoringProgress progress(double fraction) {
		return new ScoringProgress(this.scored, this.rejected, fraction,
				Duration.ofNanos(System.nanoTime() - this.start),
				Optional.of(this.rejectsPath).filter(path -> this.rejected > 0),
				Stream.concat(this.tables.stream().flatMap(table -> table.notes.stream()), this.guard.note().stream())
					.toList());
	}

	private static void requireDifferent(Path one, Path other) throws IOException {
		if (one.toAbsolutePath().normalize().equals(other.toAbsolutePath().normalize())
				|| (Files.exists(one) && Files.exists(other) && Files.isSameFile(one, other))) {
			throw new ConfigurationException(other + " would be written over " + one + ".",
					"Give the input, the output and the rejects different names.");
		}
	}

	private TfException explain(Exception failure) {
		return (failure instanceof TfException known) ? known
				: new TfException(StatusCode.UNAVAILABLE, this.output + " cannot be written: " + failure + ".",
						"Check its folder's rights and free space.", failure);
	}

}
