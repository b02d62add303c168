package io.tensorflux.serving.internal;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;

import io.tensorflux.ClosedException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.spi.FunctionId;

/**
 * The threads and the clock that the queues of all functions share, and what is running.
 */
public final class CallScheduler {

	/** At close, runs that the engine has let finish get this long to give answers. */
	private static final long CLOSING_NANOS = 1_000_000_000;

	final Clock clock;

	final Executor workers;

	final CallbackExecutor callbacks;

	final int workersPerFunction;

	final Set<Attempt> running = ConcurrentHashMap.newKeySet();

	/** The queues are held weakly, since each ends with its version. */
	final Set<FunctionQueue> queues = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

	public CallScheduler(Clock clock, Executor workers, Executor callbackThreads, int workersPerFunction) {
		this.clock = clock;
		this.workers = workers;
		this.callbacks = new CallbackExecutor(clock, callbackThreads);
		this.workersPerFunction = workersPerFunction;
	}

	/** Returns the function of each run that should have stopped by now, and goes on. */
	public List<FunctionId> stuckCalls() {
		return this.running.stream().filter(Attempt::isStuck).map(attempt -> attempt.function.id()).toList();
	}

	/** Throws if nobody could tell the caller of a new call how it ended. */
	void requireAcceptsCalls() {
		if (this.callbacks.isClosed()) {
			throw closed();
		}
		if (this.callbacks.isFull()) {
			throw new TfException(StatusCode.UNAVAILABLE,
					"All " + CallbackExecutor.MAX_THREADS + " threads that deliver answers are busy in callers' code.",
					"Try again later, and move subscribers that block to threads of their own.");
		}
	}

	/** Ends every call, since no timer will keep a deadline from now on. */
	public void close() {
		this.callbacks.close();
		for (FunctionQueue queue : this.queues.toArray(new FunctionQueue[0])) {
			queue.waitingCalls().forEach(call -> queue.abandon(call, closed()));
		}
		long start = System.nanoTime();
		while (!this.running.isEmpty() && System.nanoTime() - start < CLOSING_NANOS) {
			LockSupport.parkNanos(1_000_000);
		}
		for (Attempt stuck : this.running) {
			stuck.items.forEach(item -> stuck.function.queue.abandon(item.call(), closed()));
		}
	}

	static TfException closed() {
		return new ClosedException("The TfContext is closed.", "Make calls before it closes.");
	}

}
