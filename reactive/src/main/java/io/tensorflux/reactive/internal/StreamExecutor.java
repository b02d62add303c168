package io.tensorflux.reactive.internal;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

import io.tensorflux.spi.ContextThreads;

/**
 * Runs the steps of streams on a context's threads. A stream that outlives its context
 * must still deliver its last answers and its error, so it then gets threads that end by
 * themselves. The context owns the pool, so shutting this down does nothing.
 */
public final class StreamExecutor extends AbstractExecutorService {

	/** A stream holds a few threads while it is busy or blocked, and none while idle. */
	private static final int MAX_THREADS = 8192;

	private final ExecutorService pool;

	public StreamExecutor(ContextThreads threads) {
		this.pool = threads.pool("stream", MAX_THREADS, 0);
	}

	@Override
	public void execute(Runnable task) {
		try {
			this.pool.execute(task);
		}
		catch (RejectedExecutionException refused) {
			if (!this.pool.isShutdown()) {
				throw refused;
			}
			new StreamExecutor(ContextThreads.withoutContext()).execute(task);
		}
	}

	@Override
	public void shutdown() {
	}

	@Override
	public List<Runnable> shutdownNow() {
		return List.of();
	}

	@Override
	public boolean isShutdown() {
		return false;
	}

	@Override
	public boolean isTerminated() {
		return false;
	}

	@Override
	public boolean awaitTermination(long timeout, TimeUnit unit) {
		return false;
	}

}
