package io.tensorflux.server;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.logging.LogManager;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

import org.springframework.util.StringUtils;

import io.tensorflux.TfContext;
import io.tensorflux.files.FileScoring;
import io.tensorflux.files.ScoringProgress;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;

/**
 * The command {@code score}. It starts no Spring application, which would take as long as
 * scoring a quarter of a million rows.
 */
@SuppressWarnings("NullAway.Init")
@Command(name = "score", description = "Scores files of rows, and writes each row with its answer.",
		footer = RowsCommand.STATUS)
final class ScoreCommand extends RowsCommand {

	/** A load, or a call of the model, that takes longer than this fails the job. */
	private static final Duration LONGEST_CALL = Duration.ofMinutes(10);

	/** An arity of two would allow no option between the input and the output. */
	@Parameters(index = "1..*", arity = "1..*", paramLabel = "INPUT... OUTPUT", hideParamSyntax = true, description = {
			"INPUT: " + INPUTS,
			"OUTPUT: .csv, .tsv, .jsonl or .parquet, also with .gz, .bz2, .zst, .xz or .zip, and also in a bucket; "
					+ "or - for standard output. Bad rows go to OUTPUT.rejects.csv." })
	private List<String> files;

	@Option(names = "--saved_model_tags", paramLabel = "TAGS", description = "Picks one of several graphs.")
	private List<String> tags = new ArrayList<>();

	@Mixin
	private ExplainOptions explain;

	@Override
	int runOnRows(Path version) {
		if (this.files.size() < 2) {
			throw new ParameterException(this.spec.commandLine(), "Name an input and then the output.");
		}
		AdmissionOptions usual = AdmissionOptions.DEFAULTS;
		ModelOptions options = ModelOptions.of(List.of(), Map.of(), Map.of(),
				new AdmissionOptions(false, usual.tolerance(), true,
						StringUtils.commaDelimitedListToSet(String.join(",", this.tags)), null, null,
						usual.precision()));
		RepositoryOptions limits = new RepositoryOptions(Duration.ZERO, LONGEST_CALL,
				LoadOptions.DEFAULTS.maxUnpackedBytes());
		try (TfContext context = TfContext.builder().session(sessionOptions().withTimeout(LONGEST_CALL)).build();
				ManagedRepository repository = ManagedRepository.create(context, limits, options)) {
			batchBlocks(context);
			return score(admit(repository, version));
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

	private int score(LoadedVersion version) {
		int last = this.files.size() - 1;
		String output = this.files.get(last);
		FileScoring scoring = this.explain.addTo(scoring(version));
		ScoringProgress summary = await(
				scoring.read(this.files.subList(0, last)).transform(scoring.score()).as(scoring.write(output)));
		return report(summary, output,
				String.format(Locale.ROOT, "Scored %,d rows with %s into %s, in %s (%,.0f rows a second).",
						summary.scored(), version, output.equals("-") ? "standard output" : output,
						time(summary.elapsed()), summary.rowsPerSecond()));
	}

}
