package io.tensorflux.server;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import reactor.core.publisher.Flux;

import org.springframework.context.ConfigurableApplicationContext;

import io.tensorflux.ConfigurationException;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.files.FileRow;
import io.tensorflux.files.FileScoring;
import io.tensorflux.files.ScoringProgress;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.monitoring.spi.DriftBaseline;
import io.tensorflux.monitoring.spi.RecordedCalls;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.spi.LoadedVersion;

/** The command {@code baseline}. */
@SuppressWarnings("NullAway.Init")
@Command(name = "baseline",
		description = "Scores rows, and stores how their inputs and outputs are spread as the version's baseline for drift.",
		footer = RowsCommand.STATUS)
final class BaselineCommand extends RowsCommand {

	@Parameters(index = "1..*", arity = "1..*", paramLabel = "ROWS... [OUTPUT]", hideParamSyntax = true,
			description = { "ROWS: " + INPUTS + " They may also be request logs.",
					"OUTPUT: The last of several names is written, in place of the file in the model's folder." })
	private List<String> files;

	@Override
	int runOnRows(Path version) throws IOException {
		boolean hasOutput = this.files.size() > 1;
		if (!hasOutput && (ModelFolders.archive(version).isPresent() || Files.isRegularFile(version))) {
			throw new InvalidInputException("The model is an archive or a single file.",
					"Name an output file, and pack it as " + RecordedCalls.BASELINE_FILE + ".");
		}
		List<String> inputs = hasOutput ? this.files.subList(0, this.files.size() - 1) : this.files;
		String output = hasOutput ? this.files.get(inputs.size())
				: version.resolve(RecordedCalls.BASELINE_FILE).toString();
		try (ConfigurableApplicationContext beans = startRepository()) {
			TfContext context = beans.getBean(TfContext.class);
			batchBlocks(context);
			LoadedVersion model = admit(beans.getBean(ModelRepository.class), version);
			FileScoring scoring = scoring(model);
			DriftBaseline baseline = DriftBaseline.create();
			Flux<FileRow> rows = Flux.empty();
			if (isRequestLog(inputs.get(0))) {
				addLogs(inputs, output, model, baseline);
			}
			else {
				Invoker.of(context).addInterceptor(baseline);
				rows = scoring.read(inputs).transform(scoring.score());
			}
			ScoringProgress summary = await(rows
				.as(scoring.summarize(output, baseline::toJson, file -> !hasOutput || DriftBaseline.isStoredIn(file))));
			return report(summary, output, "Wrote the baseline of " + baseline.rows() + " rows to "
					+ (output.equals("-") ? "standard output" : output) + ".");
		}
	}

	private static boolean isRequestLog(String name) throws IOException {
		return !name.equals("-") && new File(name).exists() && RecordedCalls.at(Path.of(name)).isRequestLog();
	}

	private static void addLogs(List<String> logs, String output, LoadedVersion model, DriftBaseline baseline)
			throws IOException {
		for (String name : logs) {
			RecordedCalls log = RecordedCalls.at(Path.of(name));
			for (Path file : log.files()) {
				if (new File(output).exists() && Files.isSameFile(file, Path.of(output))) {
					throw new ConfigurationException(output + " would be written over " + file + ".",
							"Give the input and the output different names.");
				}
			}
			log.addTo(baseline, model);
		}
	}

}
