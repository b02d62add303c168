package io.tensorflux.monitoring.internal;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.ContextThreads;

/**
 * Runs the copied calls of all rollouts one at a time, and only while the live calls,
 * which it counts as an interceptor, leave a core free.
 * <p>
 * A copy that has started is not interrupted, so on a heavy model it shares the cores
 * with a call that arrives meanwhile.
 */
final class ShadowScheduler implements CallInterceptor {

	/** Work that has found no free core for this long is dropped. */
	private static final Duration PATIENCE = Duration.ofSeconds(5);

	private static final long PAUSE_NANOS = 1_000_000;

	private final int cores = Runtime.getRuntime().availableProcessors();

	private final AtomicInteger liveCalls = new AtomicInteger();

	private final BackgroundQueue queue;

	ShadowScheduler(ContextThreads threads) {
		this.queue = new BackgroundQueue(threads, "shadow", 5);
	}

	@Override
	public Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs, CallOptions options) {
		this.liveCalls.incrementAndGet();
		return result -> this.liveCalls.decrementAndGet();
	}

	/** Runs the work or, if it finds no room, the other action. It never blocks. */
	void offer(long bytes, Runnable work, Runnable dropped) {
		long offered = System.nanoTime();
		if (!this.queue.offer(bytes, () -> (awaitFreeCore(offered) ? work : dropped).run())) {
			dropped.run();
		}
	}

	private boolean awaitFreeCore(long offered) {
		while (this.liveCalls.get() >= this.cores) {
			if (System.nanoTime() - offered > PATIENCE.toNanos() || Thread.currentThread().isInterrupted()) {
				return false;
			}
			LockSupport.parkNanos(PAUSE_NANOS);
		}
		return true;
	}

}
