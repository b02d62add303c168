package io.tensorflux.monitoring.internal.traffic;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

import io.tensorflux.spi.DaemonThreads;

/**
 * Runs tasks in order on one thread of its own. It bounds the memory that they hold, and
 * never makes a caller wait: a task that does not fit is turned down.
 */
public final class BackgroundQueue implements AutoCloseable {

	private static final System.Logger LOG = System.getLogger(BackgroundQueue.class.getName());

	private static final long MAX_BYTES = Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 32);

	/**
	 * With this much queued, the thread starts at once, so that gathering drops nothing.
	 */
	private static final long FILLING_BYTES = MAX_BYTES / 8;

	private static final long CLOSING_MILLIS = 2000;

	private final BlockingQueue<Task> tasks = new LinkedBlockingQueue<>();

	private final AtomicLong bytes = new AtomicLong();

	private final Duration gathering;

	private final Thread thread;

	private volatile boolean closed;

	/**
	 * Starts the thread.
	 * @param gathering how long tasks may gather before they run. Waking the thread costs
	 * more than most tasks do, and takes a core from the callers.
	 */
	public BackgroundQueue(String threadName, Duration gathering) {
		this.gathering = gathering;
		this.thread = DaemonThreads.named(threadName).newThread(this::work);
		this.thread.start();
	}

	/** Returns false if there is no room. An empty queue takes a task of any size. */
	public boolean offer(long size, Runnable task) {
		long before = this.bytes.getAndAdd(size);
		if (this.closed || (before > 0 && size > 0 && before + size > MAX_BYTES)) {
			this.bytes.addAndGet(-size);
			return false;
		}
		this.tasks.add(new Task(size, task));
		if (before < FILLING_BYTES && before + size >= FILLING_BYTES) {
			LockSupport.unpark(this.thread);
		}
		return true;
	}

	/** Gives the tasks that are queued two seconds to finish. */
	@Override
	public void close() {
		this.closed = true;
		// An empty task wakes the thread, so that it sees that it is closed.
		this.tasks.add(new Task(0, () -> {
		}));
		try {
			this.thread.join(CLOSING_MILLIS);
		}
		catch (InterruptedException interrupted) {
			Thread.currentThread().interrupt();
		}
		this.tasks.clear();
		this.thread.interrupt();
	}

	private void work() {
		try {
			while (!this.closed || !this.tasks.isEmpty()) {
				Task first = this.tasks.take();
				if (this.bytes.get() < FILLING_BYTES && !this.closed) {
					LockSupport.parkNanos(this.gathering.toNanos());
				}
				List<Task> gathered = new ArrayList<>(List.of(first));
				this.tasks.drainTo(gathered);
				gathered.forEach(this::run);
			}
		}
		catch (InterruptedException closing) {
			// The time for the last tasks is up.
		}
	}

	private void run(Task task) {
		try {
			if (!this.thread.isInterrupted()) {
				task.work().run();
			}
		}
		catch (RuntimeException | Error failure) {
			LOG.log(Level.WARNING, "A task of " + this.thread.getName() + " failed", failure);
		}
		finally {
			this.bytes.addAndGet(-task.bytes());
		}
	}

	private record Task(long bytes, Runnable work) {
	}

}
