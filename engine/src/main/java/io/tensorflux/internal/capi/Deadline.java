package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * The reasons for which the work that one thread started must stop: the timeout, an
 * interrupt, or the context closing.
 */
public final class Deadline {

	private final long start = System.nanoTime();

	private final Thread caller = Thread.currentThread();

	private final Duration timeout;

	private final Watchdog watchdog;

	Deadline(Duration timeout, Watchdog watchdog) {
		this.timeout = timeout;
		this.watchdog = watchdog;
	}

	/** Throws if the work must stop. An interrupt stays set. */
	public void check() {
		TfException reason = reason();
		if (reason != null) {
			throw reason;
		}
	}

	/**
	 * Returns a deadline with another timeout, counted from now. Here zero means not to
	 * wait.
	 */
	public Deadline withTimeout(Duration other) {
		return new Deadline(Duration.ofNanos(Math.max(1, TimeUnit.NANOSECONDS.convert(other))), this.watchdog);
	}

	/** Repeats a short wait until it succeeds, or the work must stop. */
	public void await(Attempt attempt) {
		try {
			while (!attempt.succeeds()) {
				check();
			}
		}
		catch (InterruptedException interrupted) {
			Thread.currentThread().interrupt();
			throw Objects.requireNonNull(reason());
		}
	}

	@Nullable TfException reason() {
		if (this.watchdog.isCancellingAll()) {
			return cancelledByClose();
		}
		if (this.caller.isInterrupted()) {
			return new TfException(StatusCode.CANCELLED, "The call was cancelled, because its thread was interrupted.",
					"");
		}
		return (!this.timeout.isZero() && System.nanoTime() - this.start > this.timeout.toNanos())
				? timedOut(this.timeout) : null;
	}

	static TfException cancelledByClose() {
		return new TfException(StatusCode.CANCELLED,
				"The call was cancelled, because it was still running when its context or model closed.",
				"Raise tensorflux.session.shutdown-timeout to let such calls finish.");
	}

	static TfException timedOut(Duration timeout) {
		return new TfException(StatusCode.DEADLINE_EXCEEDED,
				"The call did not finish within " + timeout.toMillis() + " ms.",
				"Look for a loop or a wait that does not end, or raise the timeout (tensorflux.session.timeout).");
	}

	/** A wait of a few milliseconds. */
	@FunctionalInterface
	public interface Attempt {

		boolean succeeds() throws InterruptedException;

	}

}
