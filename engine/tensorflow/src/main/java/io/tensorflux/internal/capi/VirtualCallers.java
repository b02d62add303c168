package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.support.VirtualThreads;
import io.tensorflux.spi.CallControl;

/**
 * Decides which calls of one graph or op a virtual thread makes itself, and which it
 * leaves to a worker, as {@link VirtualThreads} explains. It keeps a call only if the
 * latest calls with inputs of that size were short, since handing one over takes tens of
 * microseconds. Other threads always make their own calls.
 */
public final class VirtualCallers {

	private static final long SHORT_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

	/** The short calls in a row after which a size is trusted. */
	private static final int SHORT_CALLS = 3;

	/**
	 * A call's cost may also depend on its values. So if a trusted call was long after
	 * all, it takes one short call for each such part of its time to be trusted again.
	 */
	private static final long NANOS_FOR_EACH_SHORT_CALL = 100_000;

	/**
	 * Further callers wait as virtual threads, which costs far less than a worker each.
	 */
	private static final int MAX_WORKERS = 4 * NativeRuntime.CORES + 8;

	private final Semaphore workers = new Semaphore(MAX_WORKERS, true);

	/** The short calls in a row for each power of two. Races only shift a decision. */
	private final AtomicLongArray shortCalls = new AtomicLongArray(Long.SIZE);

	private final NativeRuntime runtime;

	private final boolean mayBeShort;

	/**
	 * Makes the policy for calls that wait for no other call.
	 * @param mayBeShort false if earlier calls say nothing about the next, as with loops
	 */
	public VirtualCallers(NativeRuntime runtime, boolean mayBeShort) {
		this.runtime = runtime;
		this.mayBeShort = mayBeShort;
	}

	/** Makes one call. The size of its inputs may be in any unit. */
	public <T extends @Nullable Object> T call(LongSupplier size, CallControl control, Supplier<T> call) {
		if (!VirtualThreads.isCurrent()) {
			return call.get();
		}
		int index = Long.SIZE - Long.numberOfLeadingZeros(Math.max(0, size.getAsLong()));
		if (this.mayBeShort && this.shortCalls.get(index) >= SHORT_CALLS) {
			return timed(index, true, call);
		}
		awaitTurn(control);
		try {
			return VirtualThreads.offload(this.runtime.owner().threads(), () -> timed(index, false, call));
		}
		finally {
			this.workers.release();
		}
	}

	/** A call that fails early says nothing about those that run to their end. */
	private <T extends @Nullable Object> T timed(int index, boolean trusted, Supplier<T> call) {
		long start = System.nanoTime();
		boolean succeeded = false;
		try {
			T result = call.get();
			succeeded = true;
			return result;
		}
		finally {
			long nanos = System.nanoTime() - start;
			if (nanos > SHORT_NANOS) {
				this.shortCalls.accumulateAndGet(index, trusted ? -nanos / NANOS_FOR_EACH_SHORT_CALL : 0, Math::min);
			}
			else if (succeeded && !trusted) {
				this.shortCalls.incrementAndGet(index);
			}
		}
	}

	/**
	 * This waits in one piece, since thousands of callers that poll would fill the cores.
	 */
	private void awaitTurn(CallControl control) {
		Deadline deadline = this.runtime.deadline(control);
		Duration timeout = deadline.timeout();
		long nanos = timeout.isZero() ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(timeout);
		if (this.workers.hasQueuedThreads() || !this.workers.tryAcquire()) {
			deadline.await(() -> this.workers.tryAcquire(nanos, TimeUnit.NANOSECONDS));
		}
	}

}
