package io.tensorflux.spi;

import java.time.Duration;

/**
 * Lets the caller of {@link ManagedFunction#run} stop the run, and refuse its outputs.
 * <p>
 * TensorFlow can stop a graph only between the rounds of a loop, or while it waits. ONNX
 * Runtime can stop between any two ops. A run that is not stopped goes to its end, and
 * its answer counts.
 */
public interface CallControl {

	/** Leaves the run to the context's own timeout. */
	CallControl NONE = new CallControl() {
	};

	/** Returns a control that only sets a {@link #timeLimit()}. */
	static CallControl within(Duration limit) {
		return new CallControl() {

			@Override
			public Duration timeLimit() {
				return limit;
			}

		};
	}

	/**
	 * Returns the time after which a loop or wait is stopped with
	 * {@code DEADLINE_EXCEEDED}. Unless it is zero, it replaces the context's timeout.
	 */
	default Duration timeLimit() {
		return Duration.ZERO;
	}

	/**
	 * Tells whether a loop or wait should be stopped with {@code CANCELLED}. Another
	 * thread asks this every few milliseconds.
	 */
	default boolean isCancelled() {
		return false;
	}

	/** Is given each output's size before it is copied to the heap, and may throw. */
	default void beforeCopy(OutputSize output) {
	}

}
