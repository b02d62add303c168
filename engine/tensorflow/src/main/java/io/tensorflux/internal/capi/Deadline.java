package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

import org.apache.commons.lang3.function.FailableBooleanSupplier;
import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.VirtualThreads;
import io.tensorflux.spi.CallControl;

/**
 * The reasons for which the work that one thread started must stop: the timeout, an
 * interrupt, the caller's cancellation, or the context closing.
 */
public record Deadline(Duration timeout, CallControl control, Watchdog watchdog, long start, Thread caller) {

	/** How long one short wait lasts, after which the reasons are checked again. */
	static final int POLL_MILLIS = 5;

	Deadline(Duration timeout, CallControl control, Watchdog watchdog) {
		this(timeout, control, watchdog, System.nanoTime(), Thread.currentThread());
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
		return new Deadline(Duration.ofNanos(Math.max(1, TimeUnit.NANOSECONDS.convert(other))), this.control,
				this.watchdog);
	}

	/** See {@link Watchdog#watch}. */
	public void watch(Runnable stop, Runnable call) {
		this.watchdog.watch(this, stop, call);
	}

	Deadline withoutTimeout() {
		return new Deadline(Duration.ZERO, this.control, this.watchdog);
	}

	/** Waits for a permit, or until the work must stop. */
	public void acquire(Semaphore permits) {
		await(() -> permits.tryAcquire(POLL_MILLIS, TimeUnit.MILLISECONDS));
	}

	/** Repeats a short wait until it succeeds, or the work must stop. */
	public void await(FailableBooleanSupplier<InterruptedException> attempt) {
		try {
			while (!attempt.getAsBoolean()) {
				check();
			}
		}
		catch (InterruptedException interrupted) {
			Thread.currentThread().interrupt();
			throw Objects.requireNonNull(reason());
		}
	}

	@Nullable TfException reason() {
		if (this.watchdog.cancellingAll) {
			return cancelledByClose();
		}
		if (VirtualThreads.isInterrupted(this.caller)) {
			return new TfException(StatusCode.CANCELLED, "The call was cancelled, because its thread was interrupted.",
					"");
		}
		if (this.control.isCancelled()) {
			return new TfException(StatusCode.CANCELLED, "The call was stopped, because nobody waits for it any more.",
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

}
