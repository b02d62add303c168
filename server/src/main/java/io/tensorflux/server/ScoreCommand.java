package io.tensorflux.server;

import java.io.PrintStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.logging.LogManager;

import reactor.core.publisher.Mono;

import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.DefaultApplicationArguments;
import org.springframework.util.StringUtils;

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
import io.tensorflux.support.ModelFolders;
import io.tensorflux.tables.spi.TableScorer;

/**
 * Scores a file with one model. It starts no Spring application, which would take as long
 * as scoring a quarter of a million rows.
 */
final class ScoreCommand {

	/**
	 * The exit status when the output was written, but some rows went to the rejects
	 * file.
	 */
	static final int SOME_REJECTED = 3;

	/** A load, or a call of the model, that takes longer than this fails the job. */
	private static final Duration LONGEST_CALL = Duration.ofMinutes(10);

	private static final String USAGE = """
			Usage: java -jar tensorflux-server.jar score MODEL_FOLDER INPUT OUTPUT [OPTION ...]
			  INPUT                      .csv, .tsv, .jsonl, .parquet or .tfrecord, each also with .gz, or a folder of pictures
			  OUTPUT                     .csv, .tsv, .jsonl or .parquet, each also with .gz
			  --column=INPUT=COLUMNS     the columns of an input: a name, a list a,b,c, a pattern pixel* or a range jan..dec
			  --decimal=point|comma      the decimal mark, where the file leaves it open
			  --missing=nan              passes a missing number to the model as NaN, in place of rejecting its row
			  --pixels=0..1              the values of black and white, for a model that takes pictures as floats
			  --rejects=FILE             where bad rows go, in place of OUTPUT.rejects.csv
			  --signature=NAME           the signature, in place of the usual one
			  --independent-rows=true    batches rows where the graph leaves open whether that is safe
			  --saved_model_tags=TAGS    the graph to load, where the model has several
			The exit status is 0 if all rows were scored, 3 if some were rejected, 1 if nothing was written, and 2 for wrong usage.""";

	/** What the value of each option looks like. */
	private static final Map<String, String> OPTIONS = Map.of("column", "[^=]+=.+", "decimal", "point|comma", "missing",
			"nan", "pixels", "-?\\d+(\\.\\d+)?\\.\\.-?\\d+(\\.\\d+)?", "rejects", ".+", "signature", ".+",
			"independent-rows", "true|false", "saved_model_tags", ".*");

	private ScoreCommand() {
	}

	/**
	 * Returns the exit status. Progress and failures go to {@code errors}, and the
	 * summary to {@code out}.
	 */
	static int run(String[] args, PrintStream out, PrintStream errors) {
		ApplicationArguments arguments = new DefaultApplicationArguments(args);
		List<String> paths = arguments.getNonOptionArgs();

		Optional<String> wrong = arguments.getOptionNames()
			.stream()
			.filter(name -> !OPTIONS.containsKey(name) || values(arguments, name).isEmpty()
					|| !values(arguments, name).stream().allMatch(value -> value.matches(OPTIONS.get(name))))
			.findFirst();
		if (paths.size() != 3 || wrong.isPresent()) {
			wrong.filter(name -> !name.equals("help"))
				.ifPresent(name -> errors.println("The option --" + name + " is unknown, or its value is wrong."));
			errors.println(USAGE);
			return ModelCommand.MISUSED;
		}
		AdmissionOptions usual = AdmissionOptions.DEFAULTS;
		ModelOptions options = ModelOptions.of(List.of(), Map.of(), Map.of(),
				new AdmissionOptions(false, usual.tolerance(), true,
						StringUtils.commaDelimitedListToSet(String.join(",", values(arguments, "saved_model_tags"))),
						null, null, usual.precision()));
		try (TfContext context = TfContext.builder()
			.session(SessionOptions.defaults().withTimeout(LONGEST_CALL))
			.build();
				ManagedRepository repository = ManagedRepository.create(context,
						new RepositoryOptions(Duration.ZERO, LONGEST_CALL, LoadOptions.DEFAULTS.maxUnpackedBytes()),
						options)) {
			Invoker.of(context).configure(name -> batching(arguments));
			Path folder = ModelFolders.latest(Path.of(paths.get(0)));
			return score(ModelCommand.loaded(repository.load(ModelFolders.modelName(folder), folder)), arguments, out,
					errors);
		}
		catch (TfException | InvalidPathException failure) {
			errors.println("FAILED: " + failure.getMessage());
			return ModelCommand.FAILED;
		}
		catch (CancellationException stopped) {
			return ModelCommand.FAILED;
		}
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

	private static BatchOptions batching(ApplicationArguments arguments) {
		BatchOptions usual = BatchOptions.DEFAULTS;
		return new BatchOptions(false, TableScorer.BLOCK_ROWS, usual.maxBytes(), usual.maxQueuedRows(),
				values(arguments, "independent-rows").stream().findFirst().map(Boolean::valueOf).orElse(null),
				Duration.ZERO);
	}

	private static int score(LoadedVersion version, ApplicationArguments arguments, PrintStream out,
			PrintStream errors) {
		List<String> paths = arguments.getNonOptionArgs();
		String signature = values(arguments, "signature").stream()
			.findFirst()
			.orElseGet(() -> VersionSelector.usualSignature(version));
		ScoringProgress summary = await(configure(FileScoring.of(version.function(signature)), arguments)
			.withProgress(progress -> errors.println(describe(progress)))
			.score(Path.of(paths.get(1)), Path.of(paths.get(2))));
		summary.notes().forEach(out::println);
		out.printf(Locale.ROOT, "Scored %,d rows with %s into %s, in %s (%,.0f rows a second).%n", summary.scored(),
				version, paths.get(2), time(summary.elapsed()), summary.rowsPerSecond());
		summary.rejectsFile()
			.ifPresent(file -> out.printf(Locale.ROOT, "Rejected %,d. Their lines and reasons are in %s.%n",
					summary.rejected(), file));
		return (summary.rejected() > 0) ? SOME_REJECTED : 0;
	}

	private static FileScoring configure(FileScoring usual, ApplicationArguments arguments) {
		FileScoring scoring = usual;
		for (String choice : values(arguments, "column")) {
			String[] sides = choice.split("=", 2);
			scoring = scoring.withColumns(sides[0], sides[1].split(",", -1));
		}
		for (String mark : values(arguments, "decimal")) {
			scoring = scoring.withDecimalMark(mark.equals("point") ? '.' : ',');
		}
		if (arguments.containsOption("missing")) {
			scoring = scoring.withMissingAsNaN();
		}
		for (String range : values(arguments, "pixels")) {
			String[] ends = range.split("\\.\\.", 2);
			scoring = scoring.withPixelRange(Float.parseFloat(ends[0]), Float.parseFloat(ends[1]));
		}
		for (String file : values(arguments, "rejects")) {
			scoring = scoring.withRejects(Path.of(file));
		}
		return scoring;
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

	private static String describe(ScoringProgress progress) {
		return String.format(Locale.ROOT, "%.0f%%: %,d rows scored and %,d rejected, %,.0f a second, %s left",
				Math.floor(100 * progress.fraction()), progress.scored(), progress.rejected(), progress.rowsPerSecond(),
				time(progress.timeLeft()));
	}

	private static String time(Duration time) {
		return (time.toMinutes() == 0) ? String.format(Locale.ROOT, "%.1f s", time.toMillis() / 1e3)
				: time.toMinutes() + " min " + time.toSecondsPart() + " s";
	}

	private static List<String> values(ApplicationArguments arguments, String option) {
		return Objects.requireNonNullElse(arguments.getOptionValues(option), List.of());
	}

}
