package io.tensorflux.internal.capi;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

import io.tensorflux.spi.ContextThreads;

/**
 * Runs work that nobody waits for, one piece at a time, when no call is running, since
 * one heavy call uses all cores. If calls never stop it still runs the work, but for only
 * about a fiftieth of the time.
 */
final class SpareTime {

	private static final int MAX_WAITING = 256;

	private static final long MAX_WAITING_BYTES = 32 << 20;

	/** How many times the length of one piece the next waits for a pause. */
	private static final int PATIENCE = 50;

	private static final long MAX_PATIENCE_NANOS = TimeUnit.MINUTES.toNanos(1);

	private static final long POLL_MILLIS = 5;

	private final ExecutorService executor;

	private final AtomicLong waitingBytes = new AtomicLong();

	private final BooleanSupplier isIdle;

	private volatile long patienceNanos;

	SpareTime(ContextThreads threads, BooleanSupplier isIdle) {
		this.isIdle = isIdle;
		this.executor = threads.pool("audit", 1, MAX_WAITING);
	}

	/**
	 * Takes work that holds that much memory, unless too much is waiting already.
	 * @return whether it was taken
	 */
	boolean offer(long bytes, Runnable work) {
		long before = this.waitingBytes.getAndAdd(bytes);
		try {
			if (before == 0 || before + bytes <= MAX_WAITING_BYTES) {
				this.executor.execute(() -> run(bytes, work));
				return true;
			}
		}
		catch (RejectedExecutionException | OutOfMemoryError full) {
			// The queue is full or closed, or the process has no thread left to start.
		}
		this.waitingBytes.addAndGet(-bytes);
		return false;
	}

	/**
	 * Drops the waiting work, and interrupts what runs. This pool ends before the others,
	 * so that closing does not wait for work that nobody needs.
	 */
	void close() {
		this.executor.shutdownNow();
	}

	private void run(long bytes, Runnable work) {
		try {
			long end = System.nanoTime() + this.patienceNanos;
			while (!this.isIdle.getAsBoolean() && System.nanoTime() - end < 0) {
				Thread.sleep(POLL_MILLIS);
			}
			long start = System.nanoTime();
			work.run();
			this.patienceNanos = Math.min(PATIENCE * (System.nanoTime() - start), MAX_PATIENCE_NANOS);
		}
		catch (InterruptedException closed) {
			Thread.currentThread().interrupt();
		}
		finally {
			this.waitingBytes.addAndGet(-bytes);
		}
	}

}
