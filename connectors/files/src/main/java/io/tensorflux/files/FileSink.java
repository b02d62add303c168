package io.tensorflux.files;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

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

	static final String REJECTS = ".rejects.csv";

	/** The kinds of output, as files are marked with them. */
	private static final String SCORES = "scores";

	private static final String SUMMARY = "summary";

	private static final String BAD_ROWS = "rejects";

	private final Destination output;

	private final @Nullable Destination rejectsPlace;

	private final Choices choices;

	private final @Nullable Summary summary;

	private final FormulaGuard guard;

	private final PendingFile file;

	private final Set<InputFiles> inputs = new LinkedHashSet<>();

	private final List<Table> tables = new ArrayList<>();

	private final long start = System.nanoTime();

	private long lastReport = this.start;

	private @Nullable RowWriter writer;

	private @Nullable PendingFile rejectsFile;

	private @Nullable CsvWriter rejects;

	private boolean namesFiles;

	private String firstRejection = "";

	private long scored;

	private long rejected;

	private boolean closed;

	/** With a summary, that is written in place of the rows. */
	FileSink(Location output, Choices choices, @Nullable Summary summary) {
		this.choices = choices;
		this.guard = new FormulaGuard(choices.verbatim());
		this.summary = summary;
		if (summary == null && !output.isStandard() && !format(output).isWritten()) {
			throw new ConfigurationException("The format of " + output + " is only read.",
					"Write .csv, .tsv, .jsonl or .parquet.");
		}
		Location rejects = (choices.rejects() != null || summary != null) ? choices.rejects()
				: new Location((output.isStandard() ? "stdout" : output.text()) + REJECTS, output.fileSystem());
		this.output = new Destination(output);
		this.rejectsPlace = (rejects != null) ? new Destination(rejects) : null;
		try {
			if (rejects != null && (rejects.equals(output) || rejects.isSameAs(output))) {
				throw clash(rejects, output);
			}
			this.file = new PendingFile(this.output, summary != null);
		}
		catch (IOException failure) {
			throw explain(failure);
		}
	}

	/**
	 * Registers an input and checks that no file would be lost. It is closed with the
	 * sink, since a writer may read it again.
	 */
	synchronized void expect(InputFiles input) {
		try {
			if (this.closed) {
				input.close();
			}
			else if (this.inputs.add(input)) {
				for (Location found : input.found) {
					for (Destination place : places()) {
						if (found.isSameAs(place.location)) {
							throw clash(place.location, found);
						}
					}
				}
				if (this.inputs.size() == 1) {
					requireReplaceable();
				}
			}
		}
		catch (IOException | RuntimeException failure) {
			throw explain(failure);
		}
	}

	/** Registers a table, so that an input without rows still gives its columns. */
	synchronized void expect(Table table) {
		if (!this.tables.contains(table)) {
			this.tables.add(table);
		}
	}

	/** Returns false if the sink has been closed. */
	synchronized boolean write(List<FileRow> rows) {
		if (this.closed) {
			return false;
		}
		InputFiles input = rows.get(0).source.layout().table().file.part.input();
		expect(input);
		expect(input.table());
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
			this.choices.listener().accept(progress(input.table().fraction));
		}
		return true;
	}

	/** Publishes the rejects first, so that an output is never seen without them. */
	synchronized ScoringProgress commit() {
		try {
			if (!this.closed) {
				// A file may have appeared while the job ran.
				requireReplaceable();
				boolean isEmpty = this.scored == 0 && (this.summary == null || !this.tables.isEmpty());
				if (isEmpty && (this.summary != null || this.output.present().isPresent())) {
					throw new InvalidInputException(
							"No row was scored, so " + this.output.location + " is left as it was. "
									+ ((this.rejected > 0) ? "Rejected " + this.rejected + ". " + this.firstRejection
											: "The input has no rows."),
							"");
				}
				if (this.summary != null) {
					this.file.out.write(this.summary.content().get());
				}
				((this.summary != null || this.tables.isEmpty()) ? this.file.out : writer()).close();
				if (this.rejects != null && this.rejectsFile != null) {
					this.rejects.close();
					this.rejectsFile.commit(BAD_ROWS);
				}
				else if (this.rejectsPlace != null && ownsRejects()
						&& this.rejectsPlace.present().equals(Optional.of(BAD_ROWS))) {
					this.rejectsPlace.delete();
				}
				this.file.commit(isEmpty ? Destination.NO_ROWS : kind());
			}
			return progress(1);
		}
		catch (IOException | RuntimeException failure) {
			throw explain(failure);
		}
	}

	synchronized void close() {
		this.closed = true;
		IOUtils.closeQuietly(this.file, this.rejectsFile, this.output, this.rejectsPlace);
		this.inputs.forEach(InputFiles::close);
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
		if (this.summary != null) {
			this.scored++;
			return;
		}
		if (this.writer == null) {
			requireNoSibling(row);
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
			Table first = this.tables.get(0);
			this.writer = switch (format(this.output.location)) {
				case JSON_LINES -> new JsonLinesRowWriter(this.file.out);
				case PARQUET -> new ParquetRowWriter(this.file.out, first);
				case TSV -> new CsvRowWriter(this.file.out, '\t', first, this.guard);
				default -> new CsvRowWriter(this.file.out, ',', first, this.guard);
			};
		}
		return this.writer;
	}

	/** Unless told otherwise, standard output is text of the input's format, or CSV. */
	private FileFormat format(Location place) {
		Optional<FileFormat> named = FileFormat.of(place.text()).or(() -> Optional.ofNullable(this.choices.format()));
		return !place.isStandard() ? named.orElseThrow(() -> FileFormat.untold(place.text()))
				: named.or(() -> this.tables.get(0).file.part.toldFormat().filter(FileFormat::isText))
					.orElse(FileFormat.CSV);
	}

	private void reject(SourceRow row, String reason) throws IOException {
		Table table = row.layout().table();
		if (this.rejected++ == 0) {
			this.firstRejection = "The first is in line " + row.line() + " of " + table.file + ": " + reason;
			this.namesFiles = table.file.part.input().table() instanceof PartsTable;
		}
		if (this.rejectsPlace == null) {
			return;
		}
		if (this.rejects == null) {
			this.rejectsFile = new PendingFile(this.rejectsPlace, false);
			this.rejects = CsvRowWriter.csv(',').build(this.rejectsFile.out);
			writeReject(this.rejects, "file", "line", "reason", "row");
		}
		writeReject(this.rejects, this.guard.cell(table.file.toString()), Long.toString(row.line()),
				this.guard.cell(reason), this.guard.cell(table.spell(row)));
	}

	private void writeReject(CsvWriter csv, String... cells) {
		csv.writeRecord(List.of(cells).subList(this.namesFiles ? 0 : 1, cells.length));
	}

	private ScoringProgress progress(double fraction) {
		Optional<Location> rejects = Optional.ofNullable(this.rejectsPlace)
			.map(place -> place.location)
			.filter(any -> this.rejected > 0);
		List<String> notes = new ArrayList<>();
		this.tables.forEach(table -> notes.addAll(table.notes));
		this.guard.note().ifPresent(notes::add);
		if (this.rejected > 0 && !rejects.filter(Location::isLocal).isPresent()) {
			notes.add("Rejected " + this.rejected + ". "
					+ rejects.map(place -> "Their lines and reasons are in " + place + ".")
						.orElse(this.firstRejection));
		}
		return new ScoringProgress(this.scored, this.rejected, fraction,
				Duration.ofNanos(System.nanoTime() - this.start), rejects.filter(Location::isLocal).map(Location::path),
				List.copyOf(notes));
	}

	private String kind() {
		return (this.summary != null) ? SUMMARY : SCORES;
	}

	private List<Destination> places() {
		return (this.rejectsPlace != null) ? List.of(this.output, this.rejectsPlace) : List.of(this.output);
	}

	/** All jobs that write to standard output share the usual name for their rejects. */
	private boolean ownsRejects() {
		return !this.output.location.isStandard() || this.choices.rejects() != null;
	}

	private void requireReplaceable() throws IOException {
		Location place = this.output.location;
		if (this.summary == null || !place.isLocal() || !this.summary.isEarlier().test(place.path())) {
			requireReplaceable(this.output, kind());
		}
		if (this.rejectsPlace != null) {
			requireReplaceable(this.rejectsPlace, BAD_ROWS);
		}
	}

	private void requireReplaceable(Destination place, String kind) throws IOException {
		if (!this.choices.overwrite() && !place.present().orElse(kind).equals(kind)) {
			throw refusal(place.location + " exists, and is not an earlier "
					+ (kind.equals(BAD_ROWS) ? "file of rejects." : "output as it was written."));
		}
	}

	/**
	 * An output has more columns than its input. One with the same columns is another
	 * part of the input, as when the shell spells out a pattern for earlier outputs.
	 */
	private void requireNoSibling(FileRow row) throws IOException {
		Location place = this.output.location;
		if (this.choices.overwrite() || !place.isLocal() || this.output.present().isEmpty()) {
			return;
		}
		Table table = row.source.layout().table();
		if (columnsOf(place, table.options).equals(Set.copyOf(PartitionTable.inFile(row.source).layout().names()))) {
			throw refusal(place + " has the same columns as " + table.file + ", so it looks like a part of the input.");
		}
	}

	private Set<String> columnsOf(Location place, ReadOptions options) throws IOException {
		try (InputFiles files = new InputFiles(List.of(place), this.choices.format(), null)) {
			Table earlier = files.open(options, any -> {
			});
			try (earlier.file) {
				SourceRow first = earlier.next();
				return (first != null) ? Set.copyOf(first.layout().names()) : Set.of();
			}
		}
		catch (TfException fitsAnotherModel) {
			return Set.of();
		}
	}

	private static ConfigurationException refusal(String problem) {
		return new ConfigurationException(problem,
				"Name another file, or replace it with --overwrite or withOverwrite. "
						+ "If it is one of the inputs, name the output after them.");
	}

	private static ConfigurationException clash(Location written, Location other) {
		return new ConfigurationException(written + " would be written over " + other + ".",
				"Give the input, the output and the rejects different names, and keep the output out of the input's folder or pattern.");
	}

	private TfException explain(Exception failure) {
		return (failure instanceof TfException known) ? known
				: new TfException(StatusCode.UNAVAILABLE, this.output.location + " cannot be written: " + failure + ".",
						"Check the rights and the free space, and for a bucket the credentials and the network.",
						failure);
	}

	/** What the user chose about writing. */
	record Choices(@Nullable Location rejects, @Nullable FileFormat format, boolean overwrite, boolean verbatim,
			Consumer<? super ScoringProgress> listener) {
	}

	record Summary(Supplier<byte[]> content, Predicate<Path> isEarlier) {
	}

}
