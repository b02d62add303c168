package io.tensorflux.explain.internal;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

import io.tensorflux.ClosedException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * Runs the inputs of one request for explanations, within its deadline. They are chunks
 * of a stream to the queue, so single calls keep their half of the time. A function takes
 * only a few such calls at once, so that streams keep their turns too.
 *
 * @param deadline how long the request may take, or zero for no limit
 * @param start when it began, by {@link System#nanoTime()}
 */
record MixtureRuns(Invoker invoker, ServedFunction function, Duration deadline, long start) {

	/**
	 * Waits for a turn, and only then makes the inputs, so that those who wait hold no
	 * memory. It throws if the call as a whole was stopped.
	 */
	List<CallOutput> run(Supplier<List<CallInput>> inputs) {
		Semaphore turns = this.function.attachment(MixtureRuns.class, Semaphore.class,
				() -> new Semaphore(Runtime.getRuntime().availableProcessors(), true));
		try {
			if (!turns.tryAcquire(this.deadline.isZero() ? Long.MAX_VALUE : timeLeft().toNanos(),
					TimeUnit.NANOSECONDS)) {
				throw late();
			}
		}
		catch (InterruptedException interrupted) {
			Thread.currentThread().interrupt();
			throw new TfException(StatusCode.CANCELLED, "The explanation was cancelled.", "");
		}
		try {
			List<CallOutput> outputs = this.invoker
				.runUnobserved(this.function.function(), inputs.get(), CallOptions.streamed().withDeadline(timeLeft()))
				.outputs();
			outputs.forEach(this::throwIfStopped);
			return outputs;
		}
		finally {
			turns.release();
		}
	}

	private void throwIfStopped(CallOutput output) {
		if (output.error() instanceof TfException failure && (failure instanceof ClosedException
				|| failure.code() == StatusCode.CANCELLED || failure.code() == StatusCode.UNAVAILABLE
				|| failure.code() == StatusCode.DEADLINE_EXCEEDED)) {
			// The queue knows only the time that was left, so the whole deadline is
			// named.
			timeLeft();
			throw failure;
		}
	}

	/** Returns zero if there is no deadline, and throws if it has passed. */
	private Duration timeLeft() {
		if (this.deadline.isZero()) {
			return Duration.ZERO;
		}
		Duration left = this.deadline.minusNanos(System.nanoTime() - this.start);
		if (left.compareTo(Duration.ZERO) <= 0) {
			throw late();
		}
		return left;
	}

	private TfException late() {
		return new TfException(StatusCode.DEADLINE_EXCEEDED,
				"The %s was not explained within its deadline of %s ms.".formatted(this.function.id(),
						this.deadline.toMillis()),
				"Raise the deadline, or explain fewer rows at once. Each takes up to " + ShapleyWalk.BUDGET
						+ " runs of the model.");
	}

}
