package io.tensorflux.serving.internal.scheduling;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

import io.tensorflux.serving.internal.time.Clock;
import io.tensorflux.spi.FunctionId;

/**
 * The threads and the clock that the queues of all functions share, and what is running.
 */
public final class CallScheduler {

	final Clock clock;

	final Executor workers;

	final CallbackExecutor callbacks;

	final int workersPerFunction;

	final Set<Attempt> running = ConcurrentHashMap.newKeySet();

	public CallScheduler(Clock clock, Executor workers, Executor callbackThreads, int workersPerFunction) {
		this.clock = clock;
		this.workers = workers;
		this.callbacks = new CallbackExecutor(clock, callbackThreads);
		this.workersPerFunction = workersPerFunction;
	}

	/** Returns the function of each run that should have stopped by now, and goes on. */
	public List<FunctionId> stuckCalls() {
		return this.running.stream().filter(Attempt::isStuck).map(Attempt::function).toList();
	}

}
