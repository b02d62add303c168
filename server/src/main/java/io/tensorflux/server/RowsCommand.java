package io.tensorflux.server;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import reactor.core.publisher.Mono;

import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.files.FileScoring;
import io.tensorflux.files.ScoringProgress;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.spi.LoadedVersion;

/** A command that runs a model on the rows of files. */
abstract class RowsCommand extends ModelCommand {

	static final String INPUTS = "Files of .csv, .tsv, .json, .jsonl, .parquet, .xlsx or .tfrecord, also compressed; "
			+ "folders of their parts, or of pictures; patterns such as 'part-*'. "
			+ "Each may be in s3:// or gs://, and - is standard input.";

	static final String STATUS = "The exit status is 0 if all rows were scored, 3 if some were rejected, "
			+ "1 if nothing was written, and 2 for wrong usage.";

	private static final int SOME_REJECTED = 3;

	/** A whole block of a file's rows may be one batch. */
	private static final int BATCH_ROWS = 1024;

	@Option(names = "--column", paramLabel = "INPUT=COLUMNS",
			description = "The columns of an input: a name, a list a,b,c, a pattern pixel* or a range jan..dec.")
	private Map<String, String> columns = new HashMap<>();

	@Option(names = "--decimal", paramLabel = "point|comma", description = "The mark that each number must have.")
	private @Nullable Mark decimal;

	@Option(names = "--missing", paramLabel = "nan", description = "Passes a missing number to the model as NaN.")
	private @Nullable MissingNumber missing;

	@Option(names = "--verbatim", description = "Puts no apostrophe before cells that look like formulas.")
	private boolean verbatim;

	@Option(names = "--pixels", paramLabel = "0..1", split = "\\.\\.", hideParamSyntax = true,
			description = "The values of black and white, for a model that takes pictures as floats.")
	private float @Nullable [] pixels;

	@Option(names = "--format", paramLabel = "FORMAT",
			description = "The format where a name tells none: csv, tsv, json, jsonl, parquet, xlsx or tfrecord.")
	private @Nullable String format;

	@Option(names = "--encoding", paramLabel = "NAME",
			description = "The encoding of text that is not UTF-8, such as windows-1252.")
	private @Nullable Charset encoding;

	@Option(names = "--rejects", paramLabel = "FILE", description = "The file for bad rows.")
	private @Nullable String rejects;

	@Option(names = "--overwrite",
			description = "Replaces a file that is no earlier output. An input is never replaced.")
	private boolean overwrite;

	@Option(names = "--signature", paramLabel = "NAME", description = "The signature, in place of the usual one.")
	private @Nullable String signature;

	@Option(names = "--independent-rows", arity = "1", paramLabel = "true|false",
			description = "Batches rows where the graph leaves open whether that is safe.")
	private @Nullable TrueOrFalse independentRows;

	/** Does the work once the options have been checked. */
	abstract int runOnRows(Path version) throws IOException;

	@Override
	final int run(Path version) throws IOException {
		if (this.pixels != null && this.pixels.length != 2) {
			throw new ParameterException(this.spec.commandLine(), "--pixels takes a range, such as 0..1.");
		}
		for (OptionSpec option : this.spec.commandLine().getParseResult().matchedOptions()) {
			// No tags at all is a choice of graph too.
			if (!option.longestName().endsWith("tags") && option.originalStringValues()
				.stream()
				.anyMatch(value -> value.isEmpty() || value.endsWith("="))) {
				throw new ParameterException(this.spec.commandLine(), option.longestName() + " needs a value.");
			}
		}
		try {
			return runOnRows(version);
		}
		catch (CancellationException stopped) {
			return 1;
		}
	}

	void batchBlocks(TfContext context) {
		Invoker.of(context)
			.configure(name -> new BatchOptions(false, BATCH_ROWS, BatchOptions.DEFAULTS.maxBytes(),
					BatchOptions.DEFAULTS.maxQueuedRows(),
					(this.independentRows != null) ? this.independentRows == TrueOrFalse.TRUE : null, Duration.ZERO));
	}

	FileScoring scoring(LoadedVersion version) {
		String name = (this.signature != null) ? this.signature : VersionSelector.usualSignature(version);
		FileScoring scoring = FileScoring.of(version.function(name)).withProgress(this::printProgress);
		for (Map.Entry<String, String> choice : this.columns.entrySet()) {
			scoring = scoring.withColumns(choice.getKey(), choice.getValue().split(",", -1));
		}
		scoring = (this.decimal == null) ? scoring : scoring.withDecimalMark((this.decimal == Mark.POINT) ? '.' : ',');
		scoring = (this.missing == MissingNumber.NAN) ? scoring.withMissingAsNaN() : scoring;
		scoring = (this.pixels == null) ? scoring : scoring.withPixelRange(this.pixels[0], this.pixels[1]);
		scoring = (this.format == null) ? scoring : scoring.withFormat(this.format);
		scoring = (this.encoding == null) ? scoring : scoring.withEncoding(this.encoding);
		scoring = this.verbatim ? scoring.withVerbatimCells() : scoring;
		scoring = this.overwrite ? scoring.withOverwrite() : scoring;
		return (this.rejects == null) ? scoring : scoring.withRejects(this.rejects);
	}

	/** Prints what a job did, and returns the exit status. */
	int report(ScoringProgress summary, String output, String done) {
		PrintWriter report = (output.equals("-") || "-".equals(this.rejects)) ? errors() : out();
		summary.notes().forEach(report::println);
		report.println(done);
		summary.rejectsFile()
			.ifPresent(file -> report.printf(Locale.ROOT, "Rejected %,d. Their lines and reasons are in %s.%n",
					summary.rejected(), file));
		return (summary.rejected() > 0) ? SOME_REJECTED : 0;
	}

	@Override
	void printFailure(String reason) {
		errors().println("FAILED: " + reason);
	}

	/** Ctrl-C cancels the job, which deletes its unfinished files. */
	static ScoringProgress await(Mono<ScoringProgress> job) {
		CompletableFuture<ScoringProgress> running = job.toFuture();
		Runtime.getRuntime().addShutdownHook(new Thread(() -> running.cancel(true)));
		try {
			return running.join();
		}
		catch (CompletionException failure) {
			throw (failure.getCause() instanceof TfException known) ? known : failure;
		}
	}

	private void printProgress(ScoringProgress progress) {
		errors().printf(Locale.ROOT, "%.0f%%: %,d rows scored and %,d rejected, %,.0f a second, %s left%n",
				Math.floor(100 * progress.fraction()), progress.scored(), progress.rejected(), progress.rowsPerSecond(),
				time(progress.timeLeft()));
	}

	static String time(Duration time) {
		return (time.toMinutes() == 0) ? String.format(Locale.ROOT, "%.1f s", time.toMillis() / 1e3)
				: time.toMinutes() + " min " + time.toSecondsPart() + " s";
	}

	/** As a Boolean, picocli would read an empty value as false. */
	private enum TrueOrFalse {

		TRUE, FALSE

	}

	private enum Mark {

		POINT, COMMA

	}

	private enum MissingNumber {

		NAN

	}

}
