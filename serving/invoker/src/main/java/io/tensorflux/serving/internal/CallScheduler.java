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
 * What the queues of all functions share.
 *
 * @param running the batches that are being answered
 * @param queues all queues, which are held weakly, since each ends with its version
 */
record CallScheduler(Clock clock, Executor workers, CallbackExecutor callbacks, int workersPerFunction,
		Set<BatchRunner> running, Set<FunctionQueue> queues) {

	/** At close, runs that the engine has let finish get this long to give answers. */
	private static final long CLOSING_NANOS = 1_000_000_000;

	CallScheduler(Clock clock, Executor workers, Executor callbackThreads, int workersPerFunction) {
		this(clock, workers, new CallbackExecutor(clock, callbackThreads), workersPerFunction,
				ConcurrentHashMap.newKeySet(),
				Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>())));
	}

	/** Returns the function of each run that should have stopped by now, and goes on. */
	List<FunctionId> stuckCalls() {
		return this.running.stream().filter(BatchRunner::isStuck).map(batch -> batch.function.id()).toList();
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
	void close() {
		this.callbacks.close();
		for (FunctionQueue queue : this.queues.toArray(new FunctionQueue[0])) {
			queue.waitingCalls().forEach(call -> call.abandon(closed()));
		}
		long start = System.nanoTime();
		while (!this.running.isEmpty() && System.nanoTime() - start < CLOSING_NANOS) {
			LockSupport.parkNanos(1_000_000);
		}
		this.running.forEach(stuck -> stuck.items.forEach(item -> item.call().abandon(closed())));
	}

	static TfException closed() {
		return new ClosedException("The TfContext is closed.", "Make calls before it closes.");
	}

}
