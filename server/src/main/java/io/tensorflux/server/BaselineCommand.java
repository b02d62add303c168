package io.tensorflux.server;

import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;

import org.springframework.boot.DefaultApplicationArguments;

import io.tensorflux.InvalidInputException;
import io.tensorflux.monitoring.spi.RecordedCalls;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.support.ModelFolders;

/**
 * Scores a file of rows, and stores how its inputs and outputs are spread as the
 * version's baseline for drift.
 */
final class BaselineCommand {

	private BaselineCommand() {
	}

	/** Returns the exit status. */
	static int run(String[] args, PrintStream out) {
		List<String> paths = new DefaultApplicationArguments(args).getNonOptionArgs();
		if (paths.size() != 2 && paths.size() != 3) {
			out.println("Usage: java -jar tensorflux-server.jar baseline DIR ROWS.jsonl [OUTPUT.json]");
			return ModelCommand.MISUSED;
		}
		return ModelCommand.run(args, paths.get(0), "FAILED", out, (beans, model) -> {
			LoadedVersion version = ModelCommand.loaded(model);
			Path folder = ModelFolders.latest(Path.of(paths.get(0)));
			if (paths.size() == 2 && ModelFolders.archive(folder).isPresent()) {
				throw new InvalidInputException("The model is an archive.",
						"Name an output file, and pack it as " + RecordedCalls.BASELINE_FILE + ".");
			}
			Path file = (paths.size() == 3) ? Path.of(paths.get(2)) : folder.resolve(RecordedCalls.BASELINE_FILE);
			long rows = RecordedCalls.at(Path.of(paths.get(1))).writeBaseline(version, file);
			out.println("Wrote the baseline of " + rows + " rows to " + file + ".");
			return 0;
		});
	}

}
