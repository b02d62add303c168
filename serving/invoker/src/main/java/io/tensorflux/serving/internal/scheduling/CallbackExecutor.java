package io.tensorflux.serving.internal.scheduling;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

import org.jspecify.annotations.Nullable;

import io.tensorflux.serving.internal.time.Clock;

/**
 * Tells callers that their calls have ended. That runs users' code, such as web filters
 * and observation handlers, so it happens neither on a worker nor on the timer's thread.
 * <p>
 * Most callbacks take microseconds, and waking a thread for each would cost more than
 * they do. So one thread runs them in turn, and more threads are added whenever callbacks
 * are kept waiting. A callback that blocks therefore delays others by milliseconds at
 * most.
 */
final class CallbackExecutor {

	private static final System.Logger LOG = System.getLogger(CallbackExecutor.class.getName());

	/** A thread that has been in one callback for this long is taken to be blocked. */
	private static final long BLOCKED_NANOS = 1_000_000;

	/** Callbacks that have waited this long get more threads. */
	private static final Duration LONGEST_WAIT = Duration.ofMillis(5);

	private final Deque<Waiting> queue = new ArrayDeque<>();

	private final Clock clock;

	private final Executor threads;

	private int activeThreads;

	private long lastProgress;

	private boolean checkScheduled;

	CallbackExecutor(Clock clock, Executor threads) {
		this.clock = clock;
		this.threads = threads;
	}

	/** Runs the callbacks on other threads. */
	void execute(List<Runnable> callbacks) {
		if (callbacks.isEmpty()) {
			return;
		}
		boolean needsThread;
		synchronized (this) {
			long now = add(callbacks);
			needsThread = this.activeThreads == 0 || now - this.lastProgress > BLOCKED_NANOS;
			if (needsThread) {
				this.activeThreads++;
				this.lastProgress = now;
			}
		}
		if (needsThread) {
			startThread();
		}
	}

	/**
	 * Runs the callbacks on this thread, which has nothing else to do, and on others if
	 * need be.
	 */
	void executeHere(List<Runnable> callbacks) {
		if (callbacks.size() <= 1) {
			callbacks.forEach(CallbackExecutor::run);
			return;
		}
		synchronized (this) {
			add(callbacks);
			this.activeThreads++;
		}
		drain();
	}

	private long add(List<Runnable> callbacks) {
		long now = this.clock.nanoTime();
		callbacks.forEach(callback -> this.queue.add(new Waiting(callback, now)));
		if (!this.checkScheduled) {
			this.checkScheduled = true;
			this.clock.schedule(LONGEST_WAIT, this::addThreadsIfLate);
		}
		return now;
	}

	/**
	 * The threads double each time, so that even a crowd of blocked callbacks passes
	 * soon.
	 */
	private void addThreadsIfLate() {
		int added;
		synchronized (this) {
			Waiting oldest = this.queue.peek();
			boolean late = oldest != null && this.clock.nanoTime() - oldest.since() >= LONGEST_WAIT.toNanos();
			added = late ? Math.min(this.queue.size(), Math.max(1, this.activeThreads)) : 0;
			this.activeThreads += added;
			this.checkScheduled = oldest != null;
			if (this.checkScheduled) {
				this.clock.schedule(LONGEST_WAIT, this::addThreadsIfLate);
			}
		}
		for (int i = 0; i < added; i++) {
			startThread();
		}
	}

	private void startThread() {
		try {
			this.threads.execute(this::drain);
		}
		catch (RejectedExecutionException | OutOfMemoryError noThread) {
			// The callbacks stay queued, and the timer tries again.
			synchronized (this) {
				this.activeThreads--;
			}
		}
	}

	private void drain() {
		for (Runnable callback = next(); callback != null; callback = next()) {
			run(callback);
		}
	}

	private synchronized @Nullable Runnable next() {
		Waiting next = this.queue.poll();
		if (next == null) {
			this.activeThreads--;
			return null;
		}
		this.lastProgress = this.clock.nanoTime();
		return next.callback();
	}

	private static void run(Runnable callback) {
		try {
			callback.run();
		}
		catch (RuntimeException | Error failure) {
			LOG.log(Level.ERROR, "Telling a caller of its answer failed", failure);
		}
	}

	private record Waiting(Runnable callback, long since) {
	}

}
