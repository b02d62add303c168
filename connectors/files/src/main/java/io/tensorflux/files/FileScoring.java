package io.tensorflux.files;

import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.TracedFunction;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.files.ReadOptions.PixelRange;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.Lease;
import io.tensorflux.tables.internal.ReasonColumns;
import io.tensorflux.tables.internal.RowAnswer;
import io.tensorflux.tables.internal.TableScorer;
import io.tensorflux.tables.internal.TableSignature;

/**
 * Scores a file of rows with a model or a declared function. {@link #score(Path, Path)}
 * does the whole job; {@link #read}, {@link #score()} and {@link #write} are its three
 * steps, between which a Flux can filter or inspect the rows.
 * <p>
 * A file's name tells its format: {@code .csv}, {@code .tsv}, {@code .jsonl} or
 * {@code .parquet}, each also compressed. TFRecord files, {@code .xlsx} and pictures can
 * only be read. Memory does not grow with the number of rows.
 * <p>
 * A location is a path, {@code s3://BUCKET/KEY}, {@code gs://BUCKET/KEY}, or {@code -}
 * for standard input or output. Buckets need {@code tensorflux-storage}.
 * <p>
 * An instance is immutable, and can serve many jobs. Nothing happens before subscription,
 * and nothing blocks the subscriber's thread.
 * <p>
 * Up to 50 lines may stand above a CSV header, and its separator may be a comma, a
 * semicolon, a tab or a bar. Blank lines are skipped, but a line of empty cells is a row
 * of missing values. Cells pass through as text, and only those that the model takes as
 * numbers or booleans gain their types in JSON Lines and Parquet.
 * <p>
 * For a CSV or Parquet output, an input whose rows name their own columns is read twice,
 * since its last row may bring a new one. Parquet takes an answer that is not UTF-8 only
 * from an output whose name ends in {@code _bytes}. A time that has a zone is written as
 * text in UTC.
 * <p>
 * A picture loses its transparency unless the model takes four channels, and a BMP or GIF
 * may have 33 million pixels. The names of all files and the distinct texts of a workbook
 * are held in memory.
 */
public final class FileScoring {

	private final CallTarget target;

	private Map<String, List<String>> columns = Map.of();

	private @Nullable DecimalMark decimalMark;

	private @Nullable PixelRange pixelRange;

	private boolean missingIsNaN;

	private boolean verbatim;

	private @Nullable Location rejects;

	private @Nullable FileFormat format;

	private @Nullable Charset encoding;

	private boolean overwrite;

	private @Nullable ReasonColumns reasons;

	private Consumer<? super ScoringProgress> listener = progress -> {
	};

	private FileScoring(CallTarget target) {
		this.target = target;
	}

	/**
	 * Scores with that function. If it follows a model's swaps, each job keeps the
	 * version that was served when it began.
	 */
	public static FileScoring of(GraphFunction function) {
		return new FileScoring(CallTarget.of(function));
	}

	/**
	 * Takes an input from those columns, in place of the column with its name. Several
	 * are gathered into a vector. Each may also be a pattern such as {@code pixel*}, or a
	 * range such as {@code jan..dec}.
	 */
	public FileScoring withColumns(String input, String... columns) {
		return with(copy -> copy.columns = TableSignature.choose(this.columns, input, columns));
	}

	/**
	 * Says whether {@code '.'} or {@code ','} is the decimal mark. A row whose input has
	 * the other one is then bad.
	 */
	public FileScoring withDecimalMark(char mark) {
		if (mark != '.' && mark != ',') {
			throw new ConfigurationException("'" + mark + "' is no decimal mark.", "Give a point or a comma.");
		}
		return with(copy -> copy.decimalMark = (mark == '.') ? DecimalMark.POINT : DecimalMark.COMMA);
	}

	/** Gives the values of black and white, for a model that takes pictures as floats. */
	public FileScoring withPixelRange(float black, float white) {
		if (!Float.isFinite(black) || !Float.isFinite(white) || black == white) {
			throw new ConfigurationException("Pixels cannot run from " + black + " to " + white + ".",
					"Give two different numbers, such as 0 and 1.");
		}
		return with(copy -> copy.pixelRange = new PixelRange(black, white));
	}

	/**
	 * Passes an empty cell or a null to a float input as NaN, for a model that was
	 * trained to take it so. Without this, such a row is bad. NaN is also passed inside a
	 * list, in place of the input's default, and for a key that only some JSON rows leave
	 * out.
	 */
	public FileScoring withMissingAsNaN() {
		return with(copy -> copy.missingIsNaN = true);
	}

	/**
	 * Writes CSV and TSV cells as they are. Without this, one that a spreadsheet would
	 * run as a formula gains an apostrophe.
	 */
	public FileScoring withVerbatimCells() {
		return with(copy -> copy.verbatim = true);
	}

	/**
	 * Names the CSV file for bad rows. For the output {@code scored.parquet} it is
	 * otherwise {@code scored.parquet.rejects.csv}.
	 */
	public FileScoring withRejects(Path file) {
		return with(copy -> copy.rejects = Location.of(file));
	}

	/** Names the location for bad rows. */
	public FileScoring withRejects(String location) {
		return with(copy -> copy.rejects = Location.of(location));
	}

	/**
	 * Gives the format of inputs and outputs whose names tell none, as an ending such as
	 * {@code csv}. In a folder, it also chooses the files of that format.
	 */
	public FileScoring withFormat(String format) {
		return with(copy -> copy.format = FileFormat.named(format)
			.orElseThrow(() -> new ConfigurationException("'" + format + "' is no format.",
					"Give csv, tsv, json, jsonl, parquet, tfrecord or xlsx.")));
	}

	/** Reads text in that encoding, in place of UTF-8. Outputs are always UTF-8. */
	public FileScoring withEncoding(Charset encoding) {
		return with(copy -> copy.encoding = encoding);
	}

	/**
	 * Lets the output and the rejects replace any file but an input. Without this, they
	 * replace only an empty file, or what an earlier job wrote and nothing has changed.
	 */
	public FileScoring withOverwrite() {
		return with(copy -> copy.overwrite = true);
	}

	/**
	 * Explains each answer, and adds its three strongest reasons to the row.
	 * @param baseline a file with one row of JSON, or null for the version's baseline
	 * @param output the output to explain, or null for the only one of floats
	 * @param index its element, or null for the highest in each row's answer
	 */
	public FileScoring withExplanations(@Nullable Path baseline, @Nullable String output, @Nullable Integer index) {
		return with(copy -> copy.reasons = new ReasonColumns(baseline, output, index));
	}

	/** Reports the progress about once a second, on the thread that writes. */
	public FileScoring withProgress(Consumer<? super ScoringProgress> listener) {
		return with(copy -> copy.listener = listener);
	}

	/** Reads, scores and writes, and emits the summary. */
	public Mono<ScoringProgress> score(Path input, Path output) {
		return read(input).transform(score()).as(write(output));
	}

	/** Does the same for locations. */
	public Mono<ScoringProgress> score(String input, String output) {
		return read(List.of(input)).transform(score()).as(write(output));
	}

	/**
	 * Emits the rows of a file, or of the files in a folder or archive, in order. A row
	 * that cannot be read is emitted with its {@linkplain FileRow#error() error}. A file
	 * that cannot be read further, or lacks a column, ends the Flux with a
	 * {@link TfException}.
	 */
	public Flux<FileRow> read(Path input) {
		return Flux.defer(() -> rowsOf(List.of(Location.of(input))));
	}

	/**
	 * Reads locations as one table. Each may be a pattern, such as {@code part-*.csv}.
	 */
	public Flux<FileRow> read(List<String> inputs) {
		if (inputs.isEmpty()) {
			throw new ConfigurationException("No input is given.", "Name at least one.");
		}
		return Flux.defer(() -> rowsOf(inputs.stream().map(Location::of).toList()));
	}

	private Flux<FileRow> rowsOf(List<Location> locations) {
		InputFiles input = new InputFiles(locations, this.format, this.encoding);
		return Flux.deferContextual(context -> {
			Optional<FileSink> writer = context.getOrEmpty(FileSink.class);
			return Flux.<List<FileRow>, Table>generate(() -> signalled(() -> {
				Table table = input.open(this.target.lease().use(this::readOptions),
						found -> writer.ifPresent(sink -> sink.expect(found)));
				writer.ifPresent(sink -> sink.expect(table));
				return table;
			}), (table, sink) -> {
				sink.next(signalled(input::nextBlock));
				return table;
			}, table -> {
				table.file.close();
				if (writer.isEmpty()) {
					input.close();
				}
			}).doOnError(failure -> input.close());
		}).takeUntil(List::isEmpty).subscribeOn(threads()).concatMapIterable(block -> block, 2);
	}

	/**
	 * Gives each row the answer or the error that it would get alone, and keeps their
	 * order. It waits for a block of rows, so it suits files and not live streams. A
	 * failure that is the model's and not a row's ends the Flux.
	 */
	public Function<Flux<FileRow>, Flux<FileRow>> score() {
		return rows -> Flux.using(this.target::lease, version -> {
			ReadOptions options = readOptions(version.get());
			TableScorer scorer = new TableScorer(version.get(), CallOptions.streamed(), options.missing(),
					this.reasons);
			return inBlocks(rows, scorer::blockRows)
				.map(block -> Mono.fromSupplier(() -> signalled(() -> score(block, scorer, options.signature()))))
				.flatMapSequential(scoring -> scoring.subscribeOn(threads()),
						scorer.isStateless() ? Runtime.getRuntime().availableProcessors() : 1, 1)
				.concatMapIterable(block -> block, 2);
		}, Lease::close)
			// Rows are requested one by one, which must not wake a thread each time.
			.subscribeOn(threads(), false);
	}

	/**
	 * Writes each scored row's columns and then its answer's, puts bad rows in the
	 * rejects file, and emits the summary. Use it with {@link Flux#as}. The output
	 * appears only when all is written; after an error or a cancellation, an earlier file
	 * of that name is as it was. A job that would {@linkplain #withOverwrite replace}
	 * another file fails, and so does one that would replace an output with no rows.
	 */
	public Function<Flux<FileRow>, Mono<ScoringProgress>> write(Path output) {
		return sink(Location.of(output), null);
	}

	/** Does the same for a location. */
	public Function<Flux<FileRow>, Mono<ScoringProgress>> write(String output) {
		return sink(Location.of(output), null);
	}

	/**
	 * Takes the rows as {@link #write(String)} does, but writes something else in their
	 * place, which only its owner can read. Bad rows get a file only if one is named.
	 * @param content is asked after the last row
	 * @param isEarlier tells whether a local file may be replaced though no job wrote it
	 */
	public Function<Flux<FileRow>, Mono<ScoringProgress>> summarize(String output, Supplier<byte[]> content,
			Predicate<Path> isEarlier) {
		return sink(Location.of(output), new FileSink.Summary(content, isEarlier));
	}

	private Function<Flux<FileRow>, Mono<ScoringProgress>> sink(Location output, FileSink.@Nullable Summary summary) {
		FileSink.Choices choices = new FileSink.Choices(this.rejects, this.format, this.overwrite, this.verbatim,
				this.listener);
		return rows -> Mono
			.using(() -> signalled(() -> new FileSink(output, choices, summary)),
					sink -> inBlocks(rows, () -> TableScorer.BLOCK_ROWS).publishOn(threads(), 2)
						.map(block -> signalled(() -> sink.write(block)))
						.then(Mono.fromSupplier(() -> signalled(sink::commit)))
						.contextWrite(context -> context.put(FileSink.class, sink)),
					FileSink::close)
			.subscribeOn(threads());
	}

	private ReadOptions readOptions(GraphFunction version) {
		if (version instanceof TracedFunction traced && !traced.isDeclared()) {
			throw new ConfigurationException(
					"The " + traced + " is not fully declared, so columns cannot be bound to it.",
					"Give each operand a type and a shape with @TfInput.");
		}
		InputSpecs inputs = this.target.invoker().served(version).inputSpecs();
		return new ReadOptions(version,
				new TableSignature(inputs, ReasonColumns.outputs(version, this.reasons), this.columns),
				!this.columns.isEmpty(), this.decimalMark, this.pixelRange,
				Missing.of(this.missingIsNaN, "use --missing=nan or withMissingAsNaN"));
	}

	private static List<FileRow> score(List<FileRow> block, TableScorer scorer, TableSignature scored) {
		List<SourceRow> rows = block.stream().map(row -> row.source).toList();
		if (rows.stream()
			.map(row -> row.layout().table())
			.distinct()
			.map(table -> table.options.signature())
			.anyMatch(read -> !read.inputs().equals(scored.inputs()) || !read.outputs().equals(scored.outputs()))) {
			throw new ConfigurationException("The rows were read for a function with another signature.",
					"Read and score them with the same FileScoring.");
		}
		Iterator<RowAnswer> answers = scorer.score(rows).iterator();
		return rows.stream().map(row -> new FileRow(row, answers.next())).toList();
	}

	/** Reactor signals no error of the JVM, so a job that met one would wait for ever. */
	private static <T> T signalled(Supplier<T> step) {
		try {
			return step.get();
		}
		catch (OutOfMemoryError full) {
			throw new TfException(StatusCode.RESOURCE_EXHAUSTED, "The heap is too small for these rows.",
					"Raise it with -Xmx.", full);
		}
		catch (LinkageError missing) {
			throw new TfException(StatusCode.UNIMPLEMENTED,
					"A library that the file needs cannot be loaded: " + missing + ".",
					"For Parquet, compress with Snappy, Zstandard or gzip.", missing);
		}
	}

	private static Flux<List<FileRow>> inBlocks(Flux<FileRow> rows, IntSupplier mostRows) {
		return Flux.defer(() -> {
			LongPredicate endsBlock = TableScorer.blockEnd(mostRows);
			return rows.bufferUntil(row -> endsBlock.test(row.bytes()));
		});
	}

	private Scheduler threads() {
		return ReactiveCalls.streamThreads(this.target.invoker().threads());
	}

	private FileScoring with(Consumer<FileScoring> change) {
		FileScoring copy = new FileScoring(this.target);
		copy.columns = this.columns;
		copy.decimalMark = this.decimalMark;
		copy.pixelRange = this.pixelRange;
		copy.missingIsNaN = this.missingIsNaN;
		copy.verbatim = this.verbatim;
		copy.rejects = this.rejects;
		copy.format = this.format;
		copy.encoding = this.encoding;
		copy.overwrite = this.overwrite;
		copy.reasons = this.reasons;
		copy.listener = this.listener;
		change.accept(copy);
		return copy;
	}

}
