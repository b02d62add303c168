package io.tensorflux.serving.internal;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;

/**
 * Stands for a pool of threads. Its tasks run when a test says so, on the test's thread.
 */
public final class ManualExecutor implements Executor {

	private final Deque<Runnable> tasks = new ConcurrentLinkedDeque<>();

	private volatile boolean failing;

	@Override
	public void execute(Runnable task) {
		if (this.failing) {
			throw new OutOfMemoryError("unable to create native thread");
		}
		this.tasks.add(task);
	}

	/** Has it fail as a process does that can start no more threads. */
	public void setFailing(boolean failing) {
		this.failing = failing;
	}

	public int waiting() {
		return this.tasks.size();
	}

	/** Takes the oldest task out, so that a test can run it late or never. */
	public Runnable take() {
		return this.tasks.remove();
	}

	public void runAll() {
		for (Runnable task = this.tasks.poll(); task != null; task = this.tasks.poll()) {
			task.run();
		}
	}

}
