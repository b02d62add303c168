package io.tensorflux.server;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;

import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

import io.tensorflux.monitoring.spi.RecordedCalls;
import io.tensorflux.monitoring.spi.RolloutOptions;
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
		RecordedCalls.ReplayVerdict verdict = RecordedCalls.at(log)
			.replay(candidate, new RolloutOptions(1,
					binder.bind("tolerance", Double.class).orElseGet(() -> RolloutOptions.DEFAULT_SHARE), disagreement,
					binder.bind("max-top-class-change", Double.class).orElseGet(() -> disagreement),
					binder.bind("max-error-rate", Double.class).orElseGet(() -> RolloutOptions.DEFAULT_ERROR_RATE), 1,
					0, null));
		out.println((verdict.passed() ? "PASSED: " : "REJECTED: ") + verdict.evidence());
		return verdict.passed();
	}

}
