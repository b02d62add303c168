package io.tensorflux.serving.internal.time;

import java.time.Duration;

/** Tells the time and runs timers. Tests replace it with one that they move by hand. */
public interface Clock {

	/** Returns the time as {@link System#nanoTime()} does. */
	long nanoTime();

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
