package io.tensorflux.reactive.internal.batch;

import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;

import io.tensorflux.internal.call.Daemons;
import org.jspecify.annotations.Nullable;

/** Runs the batchers' workers. */
public final class Workers {

	private static final Executor POOL = Executors.newCachedThreadPool(Daemons.named("tensorflux-batch"));

	/** How long a thread that was woken early stays awake for its task. */
	private static final long PATIENCE_NANOS = 200_000;

	private static final Runnable NOTHING_YET = () -> {
	};

	/**
	 * The task of the thread that was woken early, or null if there is no such thread.
	 */
	private static final AtomicReference<@Nullable Runnable> EXPECTED = new AtomicReference<>();

	private Workers() {
	}

	/**
	 * Wakes a thread for a task that is about to come. Waking takes as long as reading a
	 * small request, so on an idle server the two overlap. Returns false if there is no
	 * core to spare for that.
	 */
	public static boolean expect() {
		boolean spare = Batcher.WORKERS > 1;
		if (spare && EXPECTED.compareAndSet(null, NOTHING_YET)) {
			try {
				POOL.execute(Workers::await);
			}
			catch (OutOfMemoryError noThread) {
				// Or the next task would wait for a thread that does not exist.
				EXPECTED.compareAndSet(NOTHING_YET, null);
			}
		}
		return spare;
	}

	static void execute(Runnable task) {
		if (!EXPECTED.compareAndSet(NOTHING_YET, task)) {
			POOL.execute(task);
		}
	}

	/**
	 * It yields, since it may have been put on the core of the thread that it waits for.
	 */
	@SuppressWarnings("ThreadPriorityCheck")
	private static void await() {
		long start = System.nanoTime();
		while (NOTHING_YET.equals(EXPECTED.get()) && System.nanoTime() - start < PATIENCE_NANOS) {
			Thread.yield();
		}
		Objects.requireNonNull(EXPECTED.getAndSet(null)).run();
	}

}
