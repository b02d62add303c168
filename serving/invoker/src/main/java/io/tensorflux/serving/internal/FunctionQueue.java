package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * The queue and the workers of one function of one version. A free worker takes what has
 * queued, up to a limit, so an idle model adds no delay and a busy one forms large
 * batches. Each function has its own few workers, so a slow one keeps no other waiting.
 * <p>
 * Calls wait in two lines: single calls, and the chunks of streams. While both lines have
 * work, each gets half of the workers' time. Only single calls count towards the queue's
 * limit, because a stream limits its own chunks. So no number of streams can have a
 * single call refused or starved.
 * <p>
 * This object's lock guards the lines and the workers' places.
 */
final class FunctionQueue {

	private static final long MAX_SINGLE_BYTES = 64 << 20;

	/** A line's lead counts only up to this, so that it never has to wait for long. */
	private static final long MAX_LEAD_NANOS = 1_000_000_000;

	/** A thread that tells callers for longer than this loses its place as a worker. */
	private static final Duration LONGEST_PAUSE = Duration.ofMillis(5);

	private final CallScheduler scheduler;

	private final ScheduledFunction function;

	private final Set<ScheduledCall> single = new LinkedHashSet<>();

	private final Set<ScheduledCall> streamed = new LinkedHashSet<>();

	private long singleRows;

	private long singleBytes;

	/** How much more of the workers' time single calls have had than streams. */
	private long singleLeadNanos;

	private int workers;

	/** The threads that keep their places while they tell callers, and since when. */
	private final IdentityHashMap<Batch, Long> paused = new IdentityHashMap<>();

	private boolean pauseCheckScheduled;

	FunctionQueue(ScheduledFunction function) {
		this.scheduler = function.scheduler;
		this.function = function;
		this.scheduler.queues().add(this);
	}

	/** Throws if one more single call would be too many. */
	synchronized void requireRoom() {
		if (this.singleRows >= this.function.options().maxQueuedRows() || this.singleBytes >= MAX_SINGLE_BYTES) {
			throw new TfException(StatusCode.UNAVAILABLE,
					"The queue of " + this.function + " is full, with " + this.singleRows + " rows.",
					(this.singleBytes >= MAX_SINGLE_BYTES) ? "Try again later."
							: "Try again later, or raise tensorflux.batching.max-queued-rows.");
		}
	}

	/** Queues a call. One that is refused ends at once, on this thread. */
	void submit(ScheduledCall call) {
		call.submittedAt = this.scheduler.clock().nanoTime();
		boolean needsWorker;
		try {
			synchronized (this) {
				if (call.hasEnded()) {
					return;
				}
				this.scheduler.requireAcceptsCalls();
				if (!call.isStreamed()) {
					requireRoom();
				}
				line(call.isStreamed()).add(call);
				count(call, call.pending.rows, call.pending.bytes);
				needsWorker = reserveWorker();
			}
		}
		catch (TfException refusal) {
			call.refuse(refusal);
			return;
		}
		startWorkerIf(needsWorker);
		if (!call.deadline.isZero()) {
			call.setTimer(this.scheduler.clock().schedule(call.deadline, () -> call.abandon(timedOut(call.deadline))));
		}
	}

	/** Drops the inputs of a call that no worker has taken. */
	synchronized void remove(ScheduledCall call) {
		if (line(call.isStreamed()).remove(call) || call.heldBack) {
			call.heldBack = false;
			count(call, -call.pending.rows, -call.pending.bytes);
		}
	}

	synchronized List<ScheduledCall> waitingCalls() {
		return Stream.concat(this.single.stream(), this.streamed.stream()).toList();
	}

	/** Counts one more worker if there is work and room for it. The caller starts it. */
	private boolean reserveWorker() {
		boolean needed = !isEmpty() && this.workers < this.scheduler.workersPerFunction();
		this.workers += needed ? 1 : 0;
		return needed;
	}

	/** A worker starts outside the lock, or it would wake only to wait for the lock. */
	private void startWorkerIf(boolean reserved) {
		try {
			if (reserved) {
				this.scheduler.workers().execute(this::work);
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
			stranded = (--this.workers == 0) ? waitingCalls() : List.of();
		}
		TfException reason = this.scheduler.callbacks().isClosed() ? CallScheduler.closed()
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
			for (Batch batch = next(); batch != null; batch = resume(batch) ? next() : null) {
				long start = this.scheduler.clock().nanoTime();
				List<Runnable> reports = BatchRunner.run(this.function, batch);
				pause(batch, this.scheduler.clock().nanoTime() - start, reports.size());
				this.scheduler.callbacks().executeHere(reports);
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
	private synchronized void pause(Batch batch, long nanos, int callers) {
		finished(batch, nanos);
		if (callers <= 1 && isEmpty()) {
			this.workers--;
			return;
		}
		this.paused.put(batch, this.scheduler.clock().nanoTime());
		schedulePauseCheck();
	}

	/** Returns whether the thread is still a worker. */
	private synchronized boolean resume(Batch batch) {
		return this.paused.remove(batch) != null;
	}

	private void schedulePauseCheck() {
		if (!this.pauseCheckScheduled && !this.paused.isEmpty()) {
			this.pauseCheckScheduled = true;
			this.scheduler.clock().schedule(LONGEST_PAUSE, this::replaceBlockedWorkers);
		}
	}

	private void replaceBlockedWorkers() {
		boolean needsWorker;
		synchronized (this) {
			long now = this.scheduler.clock().nanoTime();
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
			if (isEmpty()) {
				this.workers--;
				return null;
			}
			batch = take(this.scheduler.clock().nanoTime());
			needsWorker = reserveWorker();
		}
		startWorkerIf(needsWorker);
		return batch;
	}

	/**
	 * Takes the next batch, of which there must be one. A call with inputs left goes to
	 * the back of its line, so that a long one takes turns with the others. If the order
	 * of its inputs matters, it goes there only once the batch has {@link #finished}.
	 */
	private Batch take(long now) {
		Set<ScheduledCall> line = line(this.single.isEmpty() || (!this.streamed.isEmpty() && this.singleLeadNanos > 0));
		Batch batch = new Batch(this.function);
		boolean orderMatters = !this.function.isStateless();
		List<ScheduledCall> unfinished = new ArrayList<>(0);
		Iterator<ScheduledCall> calls = line.iterator();
		do {
			ScheduledCall call = calls.next();
			boolean untouched = call.pending.count == call.inputs.size();
			long rows = call.pending.rows;
			long bytes = call.pending.bytes;
			call.pending.moveTo(batch);
			if (call.pending.rows < rows) {
				calls.remove();
				count(call, call.pending.rows - rows, call.pending.bytes - bytes);
				if (untouched) {
					this.function.listener.waited(this.function.id(), now - call.submittedAt);
					this.function.counters.queued.add(now - call.submittedAt);
				}
				if (call.pending.count > 0) {
					unfinished.add(call);
				}
			}
		}
		while (calls.hasNext() && this.function.options().mergeCallers() && !batch.isFull());
		for (ScheduledCall call : unfinished) {
			call.heldBack = orderMatters;
			if (!orderMatters) {
				line.add(call);
			}
		}
		return batch;
	}

	/** Charges a batch's time to its line if the other line was kept waiting. */
	private void finished(Batch batch, long nanos) {
		for (BatchItem item : batch.items) {
			ScheduledCall call = item.call();
			if (call.heldBack) {
				call.heldBack = false;
				line(call.isStreamed()).add(call);
			}
		}
		boolean ofStreams = batch.items.get(0).call().isStreamed();
		if (!line(!ofStreams).isEmpty()) {
			long lead = this.singleLeadNanos + (ofStreams ? -nanos : nanos);
			this.singleLeadNanos = Math.max(-MAX_LEAD_NANOS, Math.min(MAX_LEAD_NANOS, lead));
		}
	}

	private Set<ScheduledCall> line(boolean ofStreams) {
		return ofStreams ? this.streamed : this.single;
	}

	private void count(ScheduledCall call, long rows, long bytes) {
		if (!call.isStreamed()) {
			this.singleRows += rows;
			this.singleBytes += bytes;
		}
		this.function.listener.queued(this.function.id(), rows);
	}

	private boolean isEmpty() {
		return this.single.isEmpty() && this.streamed.isEmpty();
	}

	private TfException timedOut(Duration deadline) {
		return new TfException(StatusCode.DEADLINE_EXCEEDED,
				"The " + this.function + " did not answer within its deadline of " + deadline.toMillis() + " ms.",
				"Raise the deadline, or send less.");
	}

}
