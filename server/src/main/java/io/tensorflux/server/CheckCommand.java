package io.tensorflux.server;

import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;

import org.springframework.boot.DefaultApplicationArguments;

import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.BatchingStatus;
import io.tensorflux.spi.Optimizable;

/** Runs admission on one model, as the server would, and prints the outcome. */
final class CheckCommand {

	private CheckCommand() {
	}

	/**
	 * Returns the exit status. Of a folder of versions it checks the highest, with no
	 * fallback.
	 */
	static int run(String[] args, PrintStream out) {
		List<String> folders = new DefaultApplicationArguments(args).getNonOptionArgs();
		if (folders.size() != 1) {
			out.println(
					"Usage: java -jar tensorflux-server.jar check DIR [--replay=LOG] [--tensorflux.repository.require-samples=true ...]");
			return ModelCommand.MISUSED;
		}
		return ModelCommand.run(args, folders.get(0), "REFUSED", out, (beans, model) -> {
			describe(beans.getBean(ModelRepository.class), Invoker.of(beans.getBean(TfContext.class)), model, out);
			String log = beans.getEnvironment().getProperty("replay");
			return (log == null || Replay.passes(ModelCommand.loaded(model), Path.of(log), beans.getEnvironment(), out))
					? 0 : ModelCommand.FAILED;
		});
	}

	private static void describe(ModelRepository repository, Invoker invoker, TfModel model, PrintStream out) {
		ModelVersion version = model.versions().get(0);
		out.println("Signatures of " + version + ":");
		for (String name : version.signatureNames()) {
			try {
				ServedFunction function = CallTarget.of(model, VersionSelector.DEFAULT, name)
					.lease()
					.use(invoker::served);
				BatchingStatus batching = function.batchingStatus();
				out.println("  " + name + ": " + function.signature());
				if (!function.inputSpecs().optional().isEmpty()) {
					out.println("    may be left out: " + function.inputSpecs().optional());
				}
				out.println("    " + (Boolean.TRUE.equals(batching.batched()) ? "batched" : "unbatched") + ": "
						+ batching.reason());
				if (function.function() instanceof Optimizable optimizable) {
					out.println("    " + optimizable.optimization());
				}
			}
			catch (UnsupportedSignatureException unusable) {
				out.println("  " + name + ": " + unusable.getMessage());
			}
		}
		repository.status()
			.stream()
			.filter(status -> status.model().equals(version.name()))
			.forEach(status -> out.println("ADMITTED: " + status.detail()));
	}

}
