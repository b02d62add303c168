package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.support.HeldVersions;

/**
 * The queue and the workers of one function of one version. A free worker takes what has
 * queued, up to a limit, so an idle model adds no delay and a busy one forms large
 * batches. Each function has its own few workers, so a slow one keeps no other waiting.
 */
public final class FunctionQueue {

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

	/** Queues a call. One that is empty or is refused ends at once, on this thread. */
	public void submit(ScheduledCall call) {
		call.submittedAt = this.scheduler.clock.nanoTime();
		if (call.inputs.isEmpty()) {
			refuse(call, cancelled());
			return;
		}
		call.arrange(this.function.options(), !this.function.decision.isStateless());
		boolean needsWorker;
		try {
			synchronized (this) {
				if (call.hasEnded()) {
					return;
				}
				this.scheduler.requireAcceptsCalls();
				if (!call.streamed) {
					this.waiting.requireRoom();
				}
				this.waiting.add(call);
				needsWorker = reserveWorker();
			}
		}
		catch (TfException refusal) {
			refuse(call, refusal);
			return;
		}
		// The worker starts outside the lock, or it would wake only to wait for the lock.
		if (needsWorker) {
			startWorker();
		}
		if (!call.deadline.isZero()) {
			call.setTimer(this.scheduler.clock.schedule(call.deadline, () -> abandon(call, timedOut(call.deadline))));
		}
	}

	/**
	 * Answers a call on this thread, past the queue and with no timer for its deadline.
	 */
	public void runHere(ScheduledCall call) {
		if (call.inputs.isEmpty()) {
			refuse(call, cancelled());
		}
		call.arrange(this.function.options(), !this.function.decision.isStateless());
		while (call.pending().count() > 0 && !call.hasEnded()) {
			Batch batch = new Batch(this.function.options());
			batch.fillFrom(call.pending(), this.function.decision.mayMerge());
			run(batch).forEach(Runnable::run);
		}
	}

	/** Ends a call that has not been queued with that error, on this thread. */
	public void refuse(ScheduledCall call, Throwable reason) {
		if (call.abandon(reason, this.scheduler.clock.nanoTime())) {
			call.report();
		}
	}

	/** Drops the inputs that have not started, and stops the running ones if possible. */
	public void cancel(ScheduledCall call) {
		if (!call.hasEnded()) {
			abandon(call, cancelled());
		}
	}

	void abandon(ScheduledCall call, TfException reason) {
		if (call.abandon(reason, this.scheduler.clock.nanoTime())) {
			synchronized (this) {
				this.waiting.remove(call);
			}
			this.scheduler.callbacks.execute(List.of(call::report));
		}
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

	private void startWorker() {
		try {
			this.scheduler.workers.execute(this::work);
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
		stranded.forEach(call -> abandon(call, reason));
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
				List<Runnable> reports = run(batch);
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
		if (needsWorker) {
			startWorker();
		}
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
			batch = this.waiting.take(this.function.decision.mayMerge(), !this.function.decision.isStateless(),
					this.scheduler.clock.nanoTime());
			needsWorker = reserveWorker();
		}
		if (needsWorker) {
			startWorker();
		}
		return batch;
	}

	private List<Runnable> run(Batch batch) {
		// A function that applies a model must run the version that its proof is about.
		return HeldVersions.during(() -> new BatchRunner(this.function).run(batch.items));
	}

	static TfException cancelled() {
		return new TfException(StatusCode.CANCELLED, "The call was cancelled.", "");
	}

	private TfException timedOut(Duration deadline) {
		return new TfException(StatusCode.DEADLINE_EXCEEDED,
				"The " + this.function + " did not answer within its deadline of " + deadline.toMillis() + " ms.",
				"Raise the deadline, or send less.");
	}

}
