package io.tensorflux.serving.internal;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.support.ErrorText;

/**
 * Tells callers that their calls have ended. That runs users' code, such as web filters
 * and observation handlers, so it happens neither on a worker nor on the timer's thread.
 * <p>
 * Most callbacks take microseconds, and waking a thread for each would cost more than
 * they do. So one thread runs them in turn, and more threads are added whenever callbacks
 * are kept waiting. A callback that blocks therefore delays others by milliseconds at
 * most, until {@link #MAX_THREADS} are busy.
 * <p>
 * At that bound callbacks wait, and the scheduler refuses new calls. The refusal prevents
 * a deadlock: a callback may wait for a call of its own, but the one on the last thread
 * cannot start such a call, so that thread goes on delivering the others' answers.
 */
final class CallbackExecutor {

	static final int MAX_THREADS = 1024;

	private static final System.Logger LOG = System.getLogger(CallbackExecutor.class.getName());

	/** Callbacks that have waited this long get more threads. */
	private static final Duration LONGEST_WAIT = Duration.ofMillis(5);

	private final Deque<Runnable> queue = new ArrayDeque<>();

	/** Each thread holds a permit for as long as it runs callbacks. */
	private final Semaphore permits = new Semaphore(MAX_THREADS);

	private final Clock clock;

	private final Executor threads;

	private boolean checkScheduled;

	/** How many of the callbacks were waiting already when the check was scheduled. */
	private int oldCallbacks;

	private volatile boolean closed;

	CallbackExecutor(Clock clock, Executor threads) {
		this.clock = clock;
		this.threads = threads;
	}

	boolean isFull() {
		return this.permits.availablePermits() == 0;
	}

	boolean isClosed() {
		return this.closed;
	}

	/** Runs the callbacks on other threads. */
	void execute(List<Runnable> callbacks) {
		if (add(callbacks)) {
			addThread();
		}
	}

	/** Runs the callbacks on this thread, which is free, and on others if need be. */
	void executeHere(List<Runnable> callbacks) {
		if (!this.permits.tryAcquire()) {
			add(callbacks);
		}
		else if (callbacks.size() <= 1) {
			callbacks.forEach(CallbackExecutor::run);
			this.permits.release();
		}
		else {
			add(callbacks);
			drain();
		}
	}

	/**
	 * The timer is about to end, so no callback may wait any more. From now on each gets
	 * a thread of its own, or runs on the calling thread if the pool has none.
	 */
	void close() {
		this.closed = true;
		for (Runnable next = poll(); next != null; next = poll()) {
			Runnable callback = next;
			if (!start(() -> run(callback))) {
				run(callback);
			}
		}
	}

	/** Returns whether the callbacks need a thread, because none was waiting before. */
	private boolean add(List<Runnable> callbacks) {
		boolean first;
		synchronized (this) {
			first = this.queue.isEmpty();
			this.queue.addAll(callbacks);
			scheduleCheck();
		}
		if (this.closed) {
			close();
			return false;
		}
		return first;
	}

	private void scheduleCheck() {
		if (!this.checkScheduled && !this.queue.isEmpty()) {
			this.checkScheduled = true;
			this.oldCallbacks = this.queue.size();
			this.clock.schedule(LONGEST_WAIT, this::addThreadsIfLate);
		}
	}

	/** The threads double each time, so that many blocked callbacks are soon passed. */
	private void addThreadsIfLate() {
		int wanted;
		synchronized (this) {
			int busy = MAX_THREADS - this.permits.availablePermits();
			wanted = (this.oldCallbacks > 0) ? Math.min(this.queue.size(), Math.max(1, busy)) : 0;
			this.checkScheduled = false;
			scheduleCheck();
		}
		for (int i = 0; i < wanted; i++) {
			addThread();
		}
	}

	private void addThread() {
		if (this.permits.tryAcquire() && !start(this::drain)) {
			// The callbacks stay queued, and the timer tries again.
			this.permits.release();
		}
	}

	private boolean start(Runnable task) {
		try {
			this.threads.execute(task);
			return true;
		}
		catch (RejectedExecutionException | OutOfMemoryError noThread) {
			return false;
		}
	}

	private void drain() {
		for (Runnable next = poll(); next != null; next = poll()) {
			run(next);
		}
		this.permits.release();
	}

	private synchronized @Nullable Runnable poll() {
		this.oldCallbacks = Math.max(0, this.oldCallbacks - 1);
		return this.queue.poll();
	}

	private static void run(Runnable callback) {
		try {
			callback.run();
		}
		catch (RuntimeException | Error failure) {
			LOG.log(Level.ERROR, "Telling a caller of its answer failed", ErrorText.withoutValues(failure));
		}
	}

}
