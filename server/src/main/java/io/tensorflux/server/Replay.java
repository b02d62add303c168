package io.tensorflux.server;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;

import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TfException;
import io.tensorflux.monitoring.internal.rollout.Comparison;
import io.tensorflux.monitoring.internal.rollout.RolloutOptions;
import io.tensorflux.repository.spi.Sample;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.LoadedVersion;

/**
 * Runs a request log on a candidate, and judges its answers as a rollout in shadow would.
 */
final class Replay {

	private Replay() {
	}

	/**
	 * Returns whether the candidate is within the limits, which are flags named like the
	 * rollout's properties.
	 */
	static boolean passes(LoadedVersion candidate, Path log, Environment flags, PrintStream out) throws IOException {
		Binder binder = Binder.get(flags);
		double disagreement = binder.bind("max-disagreement", Double.class)
			.orElseGet(() -> RolloutOptions.DEFAULT_SHARE);
		Comparison comparison = new Comparison(new RolloutOptions(1,
				binder.bind("tolerance", Double.class).orElseGet(() -> RolloutOptions.DEFAULT_SHARE), disagreement,
				binder.bind("max-top-class-change", Double.class).orElseGet(() -> disagreement),
				binder.bind("max-error-rate", Double.class).orElseGet(() -> RolloutOptions.DEFAULT_ERROR_RATE), 1, 0,
				null));
		RecordedCalls.forEachLine(log, line -> {
			if (!line.logged()) {
				throw new InvalidInputException("It has no request and response.", "Give a request log.");
			}
			compare(candidate, line.read(candidate), comparison);
		});
		boolean passes = comparison.rows() > 0 && comparison.brokenLimits().isEmpty();
		out.println((passes ? "PASSED: " : "REJECTED: ") + comparison);
		return passes;
	}

	private static void compare(LoadedVersion candidate, Sample logged, Comparison comparison) {
		GraphFunction function = candidate.function(logged.signature());
		int rows = CallInput.arguments(logged.inputs()).countedRows();
		try {
			comparison.answered(function, rows, logged.outputs(), function.call(logged.inputs()));
		}
		catch (TfException failure) {
			comparison.failed(rows, failure);
		}
	}

}
