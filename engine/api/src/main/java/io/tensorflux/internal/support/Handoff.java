package io.tensorflux.internal.support;

import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

/**
 * Work that another thread runs while its caller waits, as if the caller ran it itself.
 * The caller never leaves before the work has ended, since the work may use native memory
 * that the caller owns. An interrupt is passed on to the work, and stays set.
 * <p>
 * The work sees none of the caller's thread-local values and locks, so it must not run
 * users' code.
 *
 * @param <T> the work's result
 */
final class Handoff<T extends @Nullable Object> implements Runnable {

	/** A thread cannot wait while its interrupt is set, so it is noted here meanwhile. */
	private static final Set<Thread> INTERRUPTED_CALLERS = ConcurrentHashMap.newKeySet();

	private final Thread caller = Thread.currentThread();

	private final CountDownLatch ended = new CountDownLatch(1);

	private final Supplier<T> work;

	private @Nullable Thread worker;

	private boolean interrupted;

	private @Nullable T result;

	private @Nullable Throwable failure;

	Handoff(Supplier<T> work) {
		this.work = work;
	}

	static boolean isInterrupted(Thread thread) {
		return thread.isInterrupted() || INTERRUPTED_CALLERS.contains(thread);
	}

	@Override
	public void run() {
		Thread thread = Thread.currentThread();
		ClassLoader own = thread.getContextClassLoader();
		try {
			thread.setContextClassLoader(this.caller.getContextClassLoader());
			setWorker(thread);
			this.result = this.work.get();
		}
		catch (Throwable thrown) {
			this.failure = thrown;
		}
		finally {
			setWorker(null);
			thread.setContextClassLoader(own);
			this.ended.countDown();
		}
	}

	/** Returns the result, or throws what the work threw. Only the caller calls it. */
	@SuppressWarnings("NullAway")
	T await() {
		for (boolean hasEnded = false; !hasEnded;) {
			try {
				this.ended.await();
				hasEnded = true;
			}
			catch (InterruptedException interrupt) {
				INTERRUPTED_CALLERS.add(this.caller);
				passInterruptOn();
			}
		}
		if (this.interrupted) {
			this.caller.interrupt();
			INTERRUPTED_CALLERS.remove(this.caller);
		}
		if (this.failure != null) {
			// The worker's frames alone would not show who made the call.
			this.failure.setStackTrace(Stream.of(this.failure.getStackTrace(), this.caller.getStackTrace())
				.flatMap(Arrays::stream)
				.toArray(StackTraceElement[]::new));
			throw Handoff.<RuntimeException>asItIs(this.failure);
		}
		return this.result;
	}

	/** The lock keeps an interrupt from reaching the worker's next task. */
	private synchronized void setWorker(@Nullable Thread thread) {
		this.worker = thread;
		if (thread != null && this.interrupted) {
			thread.interrupt();
		}
	}

	private synchronized void passInterruptOn() {
		this.interrupted = true;
		if (this.worker != null) {
			this.worker.interrupt();
		}
	}

	@SuppressWarnings({ "unchecked", "TypeParameterUnusedInFormals" })
	private static <E extends Throwable> E asItIs(Throwable failure) throws E {
		throw (E) failure;
	}

}
