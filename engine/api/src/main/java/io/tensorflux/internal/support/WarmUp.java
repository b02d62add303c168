package io.tensorflux.internal.support;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

import io.tensorflux.TfException;
import io.tensorflux.spi.CallControl;

/** Warms up a model's signature or a traced function, so that no caller meets it cold. */
public final class WarmUp {

	/** The first call optimises the graph, and the next ones show what a call costs. */
	private static final int CALLS = 3;

	private WarmUp() {
	}

	/** Returns a call's failure, since only the caller knows whether it matters. */
	public static Optional<TfException> run(Duration timeout, Consumer<CallControl> call) {
		try {
			// A rest between the calls would let the model cool down again.
			LoadPace.yieldToCalls();
			for (int i = 0; i < CALLS; i++) {
				call.accept(CallControl.within(timeout));
			}
			return Optional.empty();
		}
		catch (TfException failure) {
			return Optional.of(failure);
		}
	}

}
