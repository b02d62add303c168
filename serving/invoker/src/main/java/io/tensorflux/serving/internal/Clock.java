package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

import io.tensorflux.spi.ContextThreads;

/** Tells the time and runs timers. Tests replace it with one that they move by hand. */
@FunctionalInterface
public interface Clock {

	/** Returns the real time, with a context's timer. */
	static Clock of(ContextThreads threads) {
		ScheduledExecutorService timer = threads.timer();
		return (delay, task) -> {
			Future<?> scheduled = timer.schedule(task, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
			return () -> scheduled.cancel(false);
		};
	}

	default long nanoTime() {
		return System.nanoTime();
	}

	/**
	 * Runs a task after a delay. All timers share one thread, so the task must be quick
	 * and must run no user's code.
	 */
	Timer schedule(Duration delay, Runnable task);

	/** A task that has been scheduled. */
	@FunctionalInterface
	interface Timer {

		/** Does nothing if the task has run already. */
		void cancel();

	}

}
