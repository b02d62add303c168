package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * The queue and the workers of one function of one version. A free worker takes what has
 * queued, up to a limit, so an idle model adds no delay and a busy one forms large
 * batches. Each function has its own few workers, so a slow one keeps no other waiting.
 */
final class FunctionQueue {

	/** A thread that tells callers for longer than this loses its place as a worker. */
	private static final Duration LONGEST_PAUSE = Duration.ofMillis(5);

	private final CallScheduler scheduler;

	private final ScheduledFunction function;

	private final WaitingCalls waiting;

	private int workers;

	/** The threads that keep their places while they tell callers, and since when. */
	private final IdentityHashMap<Batch, Long> paused = new IdentityHashMap<>();

	private boolean pauseCheckScheduled;

	FunctionQueue(ScheduledFunction function) {
		this.scheduler = function.scheduler;
		this.function = function;
		this.waiting = new WaitingCalls(function);
		this.scheduler.queues.add(this);
	}

	/** Throws now if a single call would be refused. */
	synchronized void requireRoom() {
		this.waiting.requireRoom();
	}

	/** Queues a call. One that is refused ends at once, on this thread. */
	void submit(ScheduledCall call) {
		call.submittedAt = this.scheduler.clock.nanoTime();
		boolean needsWorker;
		try {
			synchronized (this) {
				if (call.hasEnded()) {
					return;
				}
				this.scheduler.requireAcceptsCalls();
				if (!call.isStreamed()) {
					this.waiting.requireRoom();
				}
				this.waiting.add(call);
				needsWorker = reserveWorker();
			}
		}
		catch (TfException refusal) {
			call.refuse(refusal);
			return;
		}
		startWorkerIf(needsWorker);
		if (!call.deadline.isZero()) {
			call.setTimer(this.scheduler.clock.schedule(call.deadline, () -> call.abandon(timedOut(call.deadline))));
		}
	}

	synchronized void remove(ScheduledCall call) {
		this.waiting.remove(call);
	}

	synchronized List<ScheduledCall> waitingCalls() {
		return this.waiting.all();
	}

	/** Counts one more worker if there is work and room for it. The caller starts it. */
	private boolean reserveWorker() {
		boolean needed = !this.waiting.isEmpty() && this.workers < this.scheduler.workersPerFunction;
		this.workers += needed ? 1 : 0;
		return needed;
	}

	/** A worker starts outside the lock, or it would wake only to wait for the lock. */
	private void startWorkerIf(boolean reserved) {
		try {
			if (reserved) {
				this.scheduler.workers.execute(this::work);
			}
		}
		catch (RejectedExecutionException | OutOfMemoryError noThread) {
			workerFailed(noThread);
		}
	}

	/**
	 * Gives a worker's place back. If it was the last worker, the waiting calls fail,
	 * since nobody would answer them.
	 */
	private void workerFailed(Throwable cause) {
		List<ScheduledCall> stranded;
		synchronized (this) {
			stranded = (--this.workers == 0) ? this.waiting.all() : List.of();
		}
		TfException reason = this.scheduler.callbacks.isClosed() ? CallScheduler.closed()
				: new TfException(StatusCode.UNAVAILABLE,
						"No thread could run the " + this.function + ": " + cause + ".",
						"Try again later, or raise the process's limits on threads and memory.", cause);
		stranded.forEach(call -> call.abandon(reason));
	}

	/**
	 * Runs batches until none is left. After each, the thread pauses to tell the callers.
	 * Calls gather meanwhile, so a busy model gets large batches without anyone waiting
	 * for a timer. Callers' code may block, and then another thread takes this one's
	 * place.
	 */
	private void work() {
		try {
			Batch batch = next();
			while (batch != null) {
				long start = this.scheduler.clock.nanoTime();
				List<Runnable> reports = BatchRunner.run(this.function, batch);
				pause(batch, this.scheduler.clock.nanoTime() - start, reports.size());
				this.scheduler.callbacks.executeHere(reports);
				batch = resume(batch) ? next() : null;
			}
		}
		catch (RuntimeException | Error unexpected) {
			workerFailed(unexpected);
		}
	}

	/**
	 * Keeps the worker's place while it tells callers. After a lone call with nothing
	 * waiting, no batch is likely to gather, so the place is given up at once.
	 */
	private synchronized void pause(Batch finished, long nanos, int callers) {
		this.waiting.finished(finished, nanos);
		if (callers <= 1 && this.waiting.isEmpty()) {
			this.workers--;
			return;
		}
		this.paused.put(finished, this.scheduler.clock.nanoTime());
		schedulePauseCheck();
	}

	/** Returns whether the thread is still a worker. */
	private synchronized boolean resume(Batch finished) {
		return this.paused.remove(finished) != null;
	}

	private void schedulePauseCheck() {
		if (!this.pauseCheckScheduled && !this.paused.isEmpty()) {
			this.pauseCheckScheduled = true;
			this.scheduler.clock.schedule(LONGEST_PAUSE, this::replaceBlockedWorkers);
		}
	}

	private void replaceBlockedWorkers() {
		boolean needsWorker;
		synchronized (this) {
			long now = this.scheduler.clock.nanoTime();
			int before = this.paused.size();
			this.paused.values().removeIf(since -> now - since >= LONGEST_PAUSE.toNanos());
			this.workers -= before - this.paused.size();
			this.pauseCheckScheduled = false;
			schedulePauseCheck();
			needsWorker = reserveWorker();
		}
		startWorkerIf(needsWorker);
	}

	/** Returns the worker's next batch. If there is none, it is a worker no longer. */
	private @Nullable Batch next() {
		Batch batch;
		boolean needsWorker;
		synchronized (this) {
			if (this.waiting.isEmpty()) {
				this.workers--;
				return null;
			}
			batch = this.waiting.take(this.scheduler.clock.nanoTime());
			needsWorker = reserveWorker();
		}
		startWorkerIf(needsWorker);
		return batch;
	}

	private TfException timedOut(Duration deadline) {
		return new TfException(StatusCode.DEADLINE_EXCEEDED,
				"The " + this.function + " did not answer within its deadline of " + deadline.toMillis() + " ms.",
				"Raise the deadline, or send less.");
	}

}
