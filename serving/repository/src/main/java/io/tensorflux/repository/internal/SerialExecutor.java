package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelRepository;

/**
 * Runs tasks one at a time and in order, on threads of a shared pool. It holds no lock
 * while a task runs, so a task that blocks delays only the tasks behind it.
 */
final class SerialExecutor implements Executor {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

	private final AtomicInteger unfinished = new AtomicInteger();

	private final Executor threads;

	private volatile @Nullable Thread worker;

	SerialExecutor(Executor threads) {
		this.threads = threads;
	}

	/** If the pool has no thread to give, the caller's own thread runs the task. */
	@Override
	public void execute(Runnable task) {
		this.tasks.add(task);
		if (this.unfinished.getAndIncrement() == 0) {
			try {
				this.threads.execute(this::drain);
			}
			catch (RejectedExecutionException | OutOfMemoryError noThread) {
				drain();
			}
		}
	}

	/** Waits for a task, and throws what it throws. A task may call this too. */
	void runAndWait(Runnable task) {
		if (Thread.currentThread().equals(this.worker)) {
			task.run();
			return;
		}
		try {
			CompletableFuture.runAsync(task, this).join();
		}
		catch (CompletionException failed) {
			throw (failed.getCause() instanceof RuntimeException cause) ? cause : failed;
		}
	}

	boolean isIdle() {
		return this.unfinished.get() == 0;
	}

	private void drain() {
		do {
			this.worker = Thread.currentThread();
			try {
				this.tasks.remove().run();
			}
			catch (OutOfMemoryError full) {
				// Logging would need memory too, and would end this loop if it failed.
			}
			catch (RuntimeException | Error failure) {
				LOG.log(Level.ERROR, "A listener or a poll of a model failed", failure);
			}
			this.worker = null;
		}
		while (this.unfinished.decrementAndGet() > 0);
	}

}
