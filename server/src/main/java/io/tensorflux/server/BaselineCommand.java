package io.tensorflux.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelRepository;
import io.tensorflux.monitoring.spi.RecordedCalls;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.support.ModelFolders;

/** The command {@code baseline}. */
@SuppressWarnings("NullAway.Init")
@Command(name = "baseline",
		description = "Scores rows, and stores how their inputs and outputs are spread as the version's baseline for drift.")
final class BaselineCommand extends ModelCommand {

	@Parameters(index = "1", paramLabel = "ROWS", description = "JSON Lines of rows, or a request log.")
	private Path rows;

	@Parameters(index = "2", arity = "0..1", paramLabel = "OUTPUT",
			description = "The file to write, in place of the one in the model's folder.")
	private @Nullable Path output;

	@Override
	int run(Path version) throws IOException {
		if (this.output == null && (ModelFolders.archive(version).isPresent() || Files.isRegularFile(version))) {
			throw new InvalidInputException("The model is an archive or a single file.",
					"Name an output file, and pack it as " + RecordedCalls.BASELINE_FILE + ".");
		}
		Path file = (this.output != null) ? this.output : version.resolve(RecordedCalls.BASELINE_FILE);
		try (ConfigurableApplicationContext beans = startRepository()) {
			LoadedVersion model = admit(beans.getBean(ModelRepository.class), version);
			long count = RecordedCalls.at(this.rows).writeBaseline(model, file);
			out().println("Wrote the baseline of " + count + " rows to " + file + ".");
			return 0;
		}
	}

}
