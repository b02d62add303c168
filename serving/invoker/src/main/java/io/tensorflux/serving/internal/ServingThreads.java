package io.tensorflux.serving.internal;

import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;

import org.jspecify.annotations.Nullable;

import io.tensorflux.spi.ContextThreads;

/**
 * The threads of workers and callbacks. A thread has one of those roles at a time, and
 * the queues limit how many are workers.
 */
final class ServingThreads implements Executor {

	/**
	 * Each busy function has a worker for each core, so this leaves room for 128 of them
	 * beside the callbacks. Beyond it, a function without any worker refuses its calls.
	 */
	private static final int MAX_THREADS = CallbackExecutor.MAX_THREADS
			+ 128 * Runtime.getRuntime().availableProcessors();

	/** How long a thread that was woken early stays awake for its task. */
	private static final long EARLY_WAIT_NANOS = 200_000;

	private static final Runnable NO_TASK_YET = () -> {
	};

	private final Executor pool;

	/** The task for the thread that was woken early, or null if no thread is waiting. */
	private final AtomicReference<@Nullable Runnable> earlyTask = new AtomicReference<>();

	ServingThreads(ContextThreads threads) {
		this.pool = threads.pool("serving", MAX_THREADS, 0);
	}

	@Override
	public void execute(Runnable task) {
		if (!this.earlyTask.compareAndSet(NO_TASK_YET, task)) {
			this.pool.execute(task);
		}
	}

	/** Wakes a thread now for a task that is about to come, so that the two overlap. */
	void wakeEarly() {
		try {
			this.pool.execute(this::awaitTask);
		}
		catch (RejectedExecutionException | OutOfMemoryError noThread) {
			// The task will try for a thread of its own, and report that it has none.
		}
	}

	/** The thread yields, since it may share a core with the thread that it waits for. */
	@SuppressWarnings("ThreadPriorityCheck")
	private void awaitTask() {
		if (this.earlyTask.compareAndSet(null, NO_TASK_YET)) {
			long start = System.nanoTime();
			while (NO_TASK_YET.equals(this.earlyTask.get()) && System.nanoTime() - start < EARLY_WAIT_NANOS) {
				Thread.yield();
			}
			Objects.requireNonNull(this.earlyTask.getAndSet(null)).run();
		}
	}

}
