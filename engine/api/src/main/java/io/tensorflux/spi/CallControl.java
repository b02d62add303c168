package io.tensorflux.spi;

import java.time.Duration;
import java.util.Set;

import org.jspecify.annotations.Nullable;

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

	/**
	 * Returns the names of the outputs that the function should return, or null for all.
	 * The whole graph runs either way, so its effects and errors stay the same.
	 */
	default @Nullable Set<String> wantedOutputs() {
		return null;
	}

	/**
	 * Tells a graph that its result at this index may stay in native memory. Only the
	 * function that calls the graph knows which output that is.
	 */
	default boolean skips(int result) {
		return false;
	}

}
