package io.tensorflux.files;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.LongPredicate;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.TfException;
import io.tensorflux.TracedFunction;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.Lease;
import io.tensorflux.tables.spi.TableScorer;
import io.tensorflux.tables.spi.TableSignature;

/**
 * Scores a file of rows with a model or a declared function. {@link #score(Path, Path)}
 * does the whole job; {@link #read}, {@link #score()} and {@link #write} are its three
 * steps, between which a Flux can filter or inspect the rows.
 * <p>
 * A file's name tells its format: {@code .csv}, {@code .tsv}, {@code .jsonl} or
 * {@code .parquet}, each also with {@code .gz}. A {@code .tfrecord} file or a folder of
 * pictures can only be read. Memory does not grow with the file.
 * <p>
 * An instance is immutable, and can serve many jobs. Nothing happens before subscription,
 * and nothing blocks the subscriber's thread.
 */
public final class FileScoring {

	private final GraphFunction function;

	private final CallTarget target;

	private Map<String, List<String>> columns = Map.of();

	private @Nullable DecimalMark decimalMark;

	private @Nullable PixelRange pixelRange;

	private boolean missingIsNaN;

	private @Nullable Path rejects;

	private Consumer<? super ScoringProgress> listener = progress -> {
	};

	private FileScoring(GraphFunction function) {
		this.function = function;
		this.target = CallTarget.of(function);
	}

	/**
	 * Scores with that function. If it follows a model's swaps, each job keeps the
	 * version that was served when it began.
	 */
	public static FileScoring of(GraphFunction function) {
		return new FileScoring(function);
	}

	/**
	 * Takes an input from those columns, in place of the column with its name. Several
	 * are gathered into a vector. Each may also be a pattern such as {@code pixel*}, or a
	 * range such as {@code jan..dec}.
	 */
	public FileScoring withColumns(String input, String... columns) {
		Map<String, List<String>> all = TableSignature.choose(this.columns, input, columns);
		return with(copy -> copy.columns = all);
	}

	/**
	 * Says whether {@code '.'} or {@code ','} is the decimal mark, for a CSV file whose
	 * first rows leave that open.
	 */
	public FileScoring withDecimalMark(char mark) {
		if (mark != '.' && mark != ',') {
			throw new ConfigurationException("'" + mark + "' is no decimal mark.", "Give a point or a comma.");
		}
		return with(copy -> copy.decimalMark = (mark == '.') ? DecimalMark.POINT : DecimalMark.COMMA);
	}

	/** Gives the values of black and white, for a model that takes pictures as floats. */
	public FileScoring withPixelRange(float black, float white) {
		PixelRange range = new PixelRange(black, white);
		return with(copy -> copy.pixelRange = range);
	}

	/**
	 * Passes an empty cell or a null to a float input as NaN, for a model that was
	 * trained to take it so. Without this, such a row is bad.
	 */
	public FileScoring withMissingAsNaN() {
		return with(copy -> copy.missingIsNaN = true);
	}

	/**
	 * Names the CSV file for bad rows. For the output {@code scored.parquet} it is
	 * otherwise {@code scored.parquet.rejects.csv}.
	 */
	public FileScoring withRejects(Path file) {
		return with(copy -> copy.rejects = file);
	}

	/**
	 * Has the sink report its progress about once a second, on the thread that writes.
	 */
	public FileScoring withProgress(Consumer<? super ScoringProgress> listener) {
		return with(copy -> copy.listener = listener);
	}

	/** Reads, scores and writes, and emits the summary. */
	public Mono<ScoringProgress> score(Path input, Path output) {
		return read(input).transform(score()).as(write(output));
	}

	/**
	 * Emits a file's rows, in order. A row that cannot be read is emitted with its
	 * {@linkplain FileRow#error() error}. A file that cannot be read further, or lacks a
	 * column, ends the Flux with a {@link TfException}.
	 */
	public Flux<FileRow> read(Path input) {
		return Flux.deferContextual(context -> Flux.<List<FileRow>, Table>generate(() -> {
			Table table = JvmErrors.signalled(() -> Table.open(input, this.target.lease().use(this::readOptions)));
			context.<FileSink>getOrEmpty(FileSink.class).ifPresent(sink -> sink.expect(table));
			return table;
		}, (table, sink) -> {
			List<FileRow> block = JvmErrors.signalled(table::nextBlock);
			if (block.isEmpty()) {
				sink.complete();
			}
			else {
				sink.next(block);
			}
			return table;
		}, table -> table.file.close())).subscribeOn(threads()).concatMapIterable(block -> block, 2);
	}

	/**
	 * Gives each row the answer or the error that it would get alone, and keeps their
	 * order. It waits for a block of rows, so it suits files and not live streams. A
	 * failure that is the model's and not a row's ends the Flux.
	 */
	public Function<Flux<FileRow>, Flux<FileRow>> score() {
		return rows -> Flux.using(this.target::lease, version -> {
			ReadOptions options = readOptions(version.get());
			TableScorer scorer = TableScorer.of(version.get(), CallOptions.streamed(), options.missing());
			return inBlocks(rows, scorer::blockRows).flatMapSequential(
					block -> Mono.fromSupplier(() -> JvmErrors.signalled(() -> FileRow.score(block, scorer, options)))
						.subscribeOn(threads()),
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
	 * of that name is as it was.
	 */
	public Function<Flux<FileRow>, Mono<ScoringProgress>> write(Path output) {
		return rows -> Mono
			.using(() -> new FileSink(output, this.rejects, this.listener),
					sink -> inBlocks(rows, () -> TableScorer.BLOCK_ROWS).publishOn(threads(), 2)
						.map(block -> JvmErrors.signalled(() -> sink.write(block)))
						.then(Mono.fromSupplier(() -> JvmErrors.signalled(sink::commit)))
						.contextWrite(context -> context.put(FileSink.class, sink)),
					FileSink::close)
			.subscribeOn(threads());
	}

	private ReadOptions readOptions(GraphFunction version) {
		InputSpecs inputs = this.target.invoker().served(declared(version)).inputSpecs();
		return new ReadOptions(version, TableSignature.of(inputs, version.signature().outputs(), this.columns),
				!this.columns.isEmpty(), this.decimalMark, this.pixelRange,
				Missing.of(this.missingIsNaN, "use --missing=nan or withMissingAsNaN"));
	}

	private static GraphFunction declared(GraphFunction function) {
		if (function instanceof TracedFunction traced && !traced.isDeclared()) {
			throw new ConfigurationException(
					"The " + traced + " is not fully declared, so columns cannot be bound to it.",
					"Give each operand a type and a shape with @TfInput.");
		}
		return function;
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
		FileScoring copy = new FileScoring(this.function);
		copy.columns = this.columns;
		copy.decimalMark = this.decimalMark;
		copy.pixelRange = this.pixelRange;
		copy.missingIsNaN = this.missingIsNaN;
		copy.rejects = this.rejects;
		copy.listener = this.listener;
		change.accept(copy);
		return copy;
	}

}
