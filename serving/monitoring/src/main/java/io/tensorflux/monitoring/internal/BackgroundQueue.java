package io.tensorflux.monitoring.internal;

import java.lang.System.Logger.Level;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.spi.ContextThreads;

/**
 * Runs tasks in order on one background thread. It bounds the memory that they hold, and
 * never makes a caller wait: a task that does not fit is refused.
 */
final class BackgroundQueue {

	private static final System.Logger LOG = System.getLogger(BackgroundQueue.class.getName());

	private static final long MAX_BYTES = Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 32);

	/** With this much queued, tasks start at once, so that the delay drops none. */
	private static final long FILLING_BYTES = MAX_BYTES / 8;

	private final Queue<Task> tasks = new ConcurrentLinkedQueue<>();

	private final AtomicLong bytes = new AtomicLong();

	private final AtomicBoolean scheduled = new AtomicBoolean();

	private final Executor worker;

	private final ContextThreads threads;

	private final long delayMillis;

	/**
	 * Makes a queue whose last tasks run when the context closes.
	 * @param delayMillis how long tasks gather before they run. Waking the thread costs
	 * more than most tasks do, and takes a core from the callers.
	 */
	BackgroundQueue(ContextThreads threads, String name, long delayMillis) {
		this.worker = threads.pool(name, 1, 16);
		this.threads = threads;
		this.delayMillis = delayMillis;
		threads.onClose(this::wake);
	}

	/** Returns false if there is no room. An empty queue takes a task of any size. */
	@SuppressWarnings("FutureReturnValueIgnored")
	boolean offer(long size, Runnable task) {
		long before = this.bytes.getAndAdd(size);
		if (before > 0 && size > 0 && before + size > MAX_BYTES) {
			this.bytes.addAndGet(-size);
			return false;
		}
		this.tasks.add(new Task(size, task));
		if (before < FILLING_BYTES && before + size >= FILLING_BYTES) {
			wake();
		}
		else if (this.scheduled.compareAndSet(false, true)) {
			this.threads.timer().schedule(this::wake, this.delayMillis, TimeUnit.MILLISECONDS);
		}
		return true;
	}

	private void wake() {
		this.scheduled.set(false);
		try {
			this.worker.execute(this::drain);
		}
		catch (RejectedExecutionException needless) {
			// Drains are waiting already, or the context has closed.
		}
	}

	private void drain() {
		for (Task task = this.tasks.poll(); task != null
				&& !Thread.currentThread().isInterrupted(); task = this.tasks.poll()) {
			try {
				task.work().run();
			}
			catch (RuntimeException | Error failure) {
				LOG.log(Level.WARNING, "A task of " + Thread.currentThread().getName() + " failed",
						ErrorText.withoutValues(failure));
			}
			this.bytes.addAndGet(-task.bytes());
		}
	}

	private record Task(long bytes, Runnable work) {
	}

}
