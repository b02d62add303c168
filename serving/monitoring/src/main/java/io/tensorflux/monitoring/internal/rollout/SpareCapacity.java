package io.tensorflux.monitoring.internal.rollout;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

import io.tensorflux.monitoring.internal.traffic.BackgroundQueue;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;

/**
 * Counts the live calls of all models, and runs shadow work, one piece at a time, while
 * they leave a core free.
 */
public final class SpareCapacity implements CallInterceptor, AutoCloseable {

	/** Work that has found no free core for this long is dropped. */
	private static final Duration PATIENCE = Duration.ofSeconds(5);

	private static final long PAUSE_NANOS = 1_000_000;

	private final int cores = Runtime.getRuntime().availableProcessors();

	private final AtomicInteger liveCalls = new AtomicInteger();

	private final BackgroundQueue queue = new BackgroundQueue("tensorflux-shadow", Duration.ofMillis(5));

	@Override
	public Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs, CallOptions options) {
		this.liveCalls.incrementAndGet();
		return result -> this.liveCalls.decrementAndGet();
	}

	/** Runs exactly one of the two, and never blocks. */
	void offer(long bytes, Runnable work, Runnable dropped) {
		long offered = System.nanoTime();
		if (!this.queue.offer(bytes, () -> (awaitFreeCore(offered) ? work : dropped).run())) {
			dropped.run();
		}
	}

	@Override
	public void close() {
		this.queue.close();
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
