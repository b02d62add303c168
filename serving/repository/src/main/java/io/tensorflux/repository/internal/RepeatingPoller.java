package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

import io.tensorflux.TfException;
import io.tensorflux.repository.spi.Poller;
import io.tensorflux.spi.ContextThreads;

/** Runs each look on the threads of a context. */
final class RepeatingPoller implements Poller {

	/** Completes when polling is to stop. */
	private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();

	private final ContextThreads threads;

	RepeatingPoller(ContextThreads threads) {
		this.threads = threads;
	}

	@Override
	@SuppressWarnings("FutureReturnValueIgnored")
	public void poll(Duration interval, Runnable look) {
		if (interval.toMillis() > 0) {
			StandingWarnings failures = new StandingWarnings(Level.ERROR, "The models stay as they were. ");
			Future<?> repeated = this.threads.repeat(interval, interval, () -> run(look, failures));
			this.stopped.thenRun(() -> repeated.cancel(false));
		}
	}

	void stop() {
		this.stopped.complete(true);
	}

	boolean isStopped() {
		return this.stopped.isDone();
	}

	private static void run(Runnable look, StandingWarnings failures) {
		try {
			look.run();
			failures.report(List.of());
		}
		catch (TfException failure) {
			failures.report(List.of(String.valueOf(failure.getMessage())));
		}
		catch (OutOfMemoryError full) {
			// Logging would need memory too. The next poll does the work again.
		}
	}

}
