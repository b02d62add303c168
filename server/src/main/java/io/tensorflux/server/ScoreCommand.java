package io.tensorflux.server;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.logging.LogManager;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import reactor.core.publisher.Mono;

import org.springframework.util.StringUtils;

import io.tensorflux.GraphFunction;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.files.FileScoring;
import io.tensorflux.files.ScoringProgress;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;

/**
 * The command {@code score}. It starts no Spring application, which would take as long as
 * scoring a quarter of a million rows.
 */
@SuppressWarnings("NullAway.Init")
@Command(name = "score", description = "Scores a file of rows, and writes each row with its answer.",
		footer = "The exit status is 0 if all rows were scored, 3 if some were rejected, 1 if nothing was written, and 2 for wrong usage.")
final class ScoreCommand extends ModelCommand {

	private static final int SOME_REJECTED = 3;

	/** A load, or a call of the model, that takes longer than this fails the job. */
	private static final Duration LONGEST_CALL = Duration.ofMinutes(10);

	/** A whole block of a file's rows may be one batch. */
	private static final int BATCH_ROWS = 1024;

	@Parameters(index = "1", paramLabel = "INPUT",
			description = ".csv, .tsv, .jsonl, .parquet or .tfrecord, each also with .gz, or a folder of pictures.")
	private Path input;

	@Parameters(index = "2", paramLabel = "OUTPUT", description = ".csv, .tsv, .jsonl or .parquet, each also with .gz.")
	private Path output;

	@Option(names = "--column", paramLabel = "INPUT=COLUMNS",
			description = "The columns of an input: a name, a list a,b,c, a pattern pixel* or a range jan..dec.")
	private Map<String, String> columns = new HashMap<>();

	@Option(names = "--decimal", paramLabel = "point|comma", description = "The mark, where the file leaves it open.")
	private @Nullable Mark decimal;

	@Option(names = "--missing", paramLabel = "nan", description = "Passes a missing number to the model as NaN.")
	private @Nullable MissingNumber missing;

	@Option(names = "--pixels", paramLabel = "0..1", split = "\\.\\.", hideParamSyntax = true,
			description = "The values of black and white, for a model that takes pictures as floats.")
	private float @Nullable [] pixels;

	@Option(names = "--rejects", paramLabel = "FILE",
			description = "Takes the bad rows, in place of OUTPUT.rejects.csv.")
	private @Nullable Path rejects;

	@Option(names = "--signature", paramLabel = "NAME", description = "The signature, in place of the usual one.")
	private @Nullable String signature;

	@Option(names = "--independent-rows", arity = "1", paramLabel = "true|false",
			description = "Batches rows where the graph leaves open whether that is safe.")
	private @Nullable TrueOrFalse independentRows;

	@Option(names = "--saved_model_tags", paramLabel = "TAGS", description = "Picks one of several graphs.")
	private List<String> tags = new ArrayList<>();

	@Mixin
	private ExplainOptions explain;

	@Override
	int run(Path version) {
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
		AdmissionOptions usual = AdmissionOptions.DEFAULTS;
		ModelOptions options = ModelOptions.of(List.of(), Map.of(), Map.of(),
				new AdmissionOptions(false, usual.tolerance(), true,
						StringUtils.commaDelimitedListToSet(String.join(",", this.tags)), null, null,
						usual.precision()));
		RepositoryOptions limits = new RepositoryOptions(Duration.ZERO, LONGEST_CALL,
				LoadOptions.DEFAULTS.maxUnpackedBytes());
		try (TfContext context = TfContext.builder()
			.session(SessionOptions.defaults().withTimeout(LONGEST_CALL))
			.build(); ManagedRepository repository = ManagedRepository.create(context, limits, options)) {
			Invoker.of(context)
				.configure(name -> new BatchOptions(false, BATCH_ROWS, BatchOptions.DEFAULTS.maxBytes(),
						BatchOptions.DEFAULTS.maxQueuedRows(),
						(this.independentRows != null) ? this.independentRows == TrueOrFalse.TRUE : null,
						Duration.ZERO));
			return score(admit(repository, version));
		}
		catch (CancellationException stopped) {
			return 1;
		}
	}

	@Override
	void printFailure(String reason) {
		errors().println("FAILED: " + reason);
	}

	/**
	 * Without Spring to set them up, the libraries would log everything. Call this before
	 * anything logs.
	 */
	static void silenceLogs() {
		System.setProperty("slf4j.provider", "org.slf4j.helpers.NOP_FallbackServiceProvider");
		System.setProperty("slf4j.internal.verbosity", "WARN");
		LogManager.getLogManager().reset();
	}

	private int score(LoadedVersion version) {
		String name = (this.signature != null) ? this.signature : VersionSelector.usualSignature(version);
		ScoringProgress summary = await(scoring(version.function(name)).score(this.input, this.output));
		summary.notes().forEach(out()::println);
		out().printf(Locale.ROOT, "Scored %,d rows with %s into %s, in %s (%,.0f rows a second).%n", summary.scored(),
				version, this.output, time(summary.elapsed()), summary.rowsPerSecond());
		summary.rejectsFile()
			.ifPresent(file -> out().printf(Locale.ROOT, "Rejected %,d. Their lines and reasons are in %s.%n",
					summary.rejected(), file));
		return (summary.rejected() > 0) ? SOME_REJECTED : 0;
	}

	private FileScoring scoring(GraphFunction function) {
		FileScoring scoring = this.explain.addTo(FileScoring.of(function)).withProgress(this::printProgress);
		for (Map.Entry<String, String> choice : this.columns.entrySet()) {
			scoring = scoring.withColumns(choice.getKey(), choice.getValue().split(",", -1));
		}
		scoring = (this.decimal == null) ? scoring : scoring.withDecimalMark((this.decimal == Mark.POINT) ? '.' : ',');
		scoring = (this.missing == MissingNumber.NAN) ? scoring.withMissingAsNaN() : scoring;
		scoring = (this.pixels == null) ? scoring : scoring.withPixelRange(this.pixels[0], this.pixels[1]);
		return (this.rejects == null) ? scoring : scoring.withRejects(this.rejects);
	}

	/** Ctrl-C cancels the job, which deletes its unfinished files. */
	private static ScoringProgress await(Mono<ScoringProgress> job) {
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

	private static String time(Duration time) {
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
