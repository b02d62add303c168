package io.tensorflux.server;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

import org.springframework.context.ConfigurableApplicationContext;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.monitoring.spi.RecordedCalls;
import io.tensorflux.monitoring.spi.RolloutOptions;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.ServedFunction.BatchingStatus;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.Optimizable;

/** The command {@code check}. */
@Command(name = "check",
		description = "Admits a model as the server would, with the same properties and flags, and prints the outcome.")
final class CheckCommand extends ModelCommand {

	@Option(names = "--replay", paramLabel = "LOG",
			description = "Also judges the model on a request log, as a rollout in shadow would.")
	private @Nullable Path log;

	@Option(names = "--tolerance", paramLabel = "SHARE", description = "How far a replayed float may move.")
	private double tolerance = RolloutOptions.DEFAULT_SHARE;

	@Option(names = "--max-disagreement", paramLabel = "SHARE", description = "The rows that may move further.")
	private double disagreement = RolloutOptions.DEFAULT_SHARE;

	@Option(names = "--max-top-class-change", paramLabel = "SHARE", description = "The rows whose class may change.")
	private @Nullable Double topClassChange;

	@Option(names = "--max-error-rate", paramLabel = "SHARE", description = "The rows that may fail.")
	private double errorRate = RolloutOptions.DEFAULT_ERROR_RATE;

	@Override
	int run(Path folder) throws IOException {
		try (ConfigurableApplicationContext beans = startRepository()) {
			ModelRepository repository = beans.getBean(ModelRepository.class);
			LoadedVersion version = admit(repository, folder);
			out().println("Signatures of " + version + ":");
			version.signatureNames().forEach(name -> describe(version, name));
			repository.status()
				.stream()
				.filter(status -> status.model().equals(version.name()))
				.forEach(status -> out().println("ADMITTED: " + status.detail()));
			return (this.log == null || passesReplay(version, this.log)) ? 0 : 1;
		}
	}

	private void describe(LoadedVersion version, String name) {
		try {
			GraphFunction signature = version.function(name);
			ServedFunction function = Invoker.of(signature).served(signature);
			BatchingStatus batching = function.batchingStatus();
			out().println("  " + name + ": " + function.signature());
			if (!function.inputSpecs().optional().isEmpty()) {
				out().println("    may be left out: " + function.inputSpecs().optional());
			}
			out().println("    " + (Boolean.TRUE.equals(batching.batched()) ? "batched: " : "unbatched: ")
					+ batching.reason());
			if (signature instanceof Optimizable optimizable) {
				out().println("    " + optimizable.optimization());
			}
		}
		catch (UnsupportedSignatureException unusable) {
			out().println("  " + name + ": " + unusable.getMessage());
		}
	}

	private boolean passesReplay(LoadedVersion candidate, Path log) throws IOException {
		RolloutOptions limits = new RolloutOptions(1, this.tolerance, this.disagreement,
				Objects.requireNonNullElse(this.topClassChange, this.disagreement), this.errorRate, 1, 0, null);
		RecordedCalls.ReplayVerdict verdict = RecordedCalls.at(log).replay(candidate, limits);
		out().println((verdict.passed() ? "PASSED: " : "REJECTED: ") + verdict.evidence());
		return verdict.passed();
	}

	@Override
	void printFailure(String reason) {
		out().println("REFUSED: " + reason);
	}

}
