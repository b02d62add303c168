package io.tensorflux.server;

import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

import org.springframework.boot.DefaultApplicationArguments;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.monitoring.internal.drift.BaselineFile;
import io.tensorflux.monitoring.internal.traffic.Exchange;
import io.tensorflux.repository.spi.Sample;
import io.tensorflux.serving.spi.batch.CallInput;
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
						"Name an output file, and pack it as " + BaselineFile.NAME + ".");
			}
			BaselineFile baseline = new BaselineFile();
			AtomicLong rows = new AtomicLong();
			RecordedCalls.forEachLine(Path.of(paths.get(1)), line -> {
				Sample call = line.read(version);
				GraphFunction function = version.function(call.signature());
				baseline.add(function, new Exchange(call.inputs(), function.call(call.inputs())));
				rows.addAndGet(CallInput.arguments(call.inputs()).countedRows());
			});
			if (rows.get() == 0) {
				throw new InvalidInputException(paths.get(1) + " has no rows.",
						"Give one row of JSON on each line, or a request log.");
			}
			Path file = (paths.size() == 3) ? Path.of(paths.get(2)) : folder.resolve(BaselineFile.NAME);
			baseline.write(file);
			out.println("Wrote the baseline of " + rows + " rows to " + file + ".");
			return 0;
		});
	}

}
