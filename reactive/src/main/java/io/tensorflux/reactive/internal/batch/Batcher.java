package io.tensorflux.reactive.internal.batch;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.GraphFunction;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.call.CheckedFunction;

/**
 * The queue and workers of one function of one model version. A free worker takes what
 * has queued, up to a limit, so an idle model adds no delay and a busy one forms large
 * batches. Each function has up to one worker for each core, on threads that it shares
 * with no slower one.
 */
public final class Batcher {

	static final int WORKERS = Runtime.getRuntime().availableProcessors();

	static final long MAX_BATCH_BYTES = 8 << 20;

	private static final long MAX_QUEUED_BYTES = 64 << 20;

	private static final Executor THREADS = Executors.newCachedThreadPool(task -> {
		Thread thread = new Thread(task, "tensorflux-batch");
		thread.setDaemon(true);
		return thread;
	});

	final BatchOptions options;

	final BatchRunner runner;

	private final GraphFunction function;

	private final Deque<Job> queue = new ArrayDeque<>();

	private long queuedRows;

	private long queuedBytes;

	private int workers;

	private Batcher(GraphFunction function) {
		this.function = function;
		this.options = BatchOptions.of(function);
		this.runner = new BatchRunner(function, this.options);
	}

	/** Our functions keep their batcher, so it ends with their version. */
	public static Batcher of(GraphFunction function) {
		return (function instanceof CheckedFunction ours) ? ours.attachment(Batcher.class, () -> new Batcher(function))
				: new Batcher(function);
	}

	/**
	 * Answers units and blocks. With nobody to merge with and no deadline, it uses the
	 * calling thread. A zero deadline means the model's.
	 */
	public List<Unit> call(List<Unit> units, Duration deadline) {
		if (Schedulers.isInNonBlockingThread()) {
			throw new IllegalStateException(
					"A blocking call of " + this.function + " was made on the non-blocking thread "
							+ Thread.currentThread().getName() + ". Return a Mono or a Flux instead.");
		}
		if (this.options.mergeCallers() || !deadline(deadline).isZero()) {
			return Objects.requireNonNull(submitted(units, deadline).block());
		}
		for (int from = 0, to; from < units.size(); from = to) {
			to = from + fitting(units.subList(from, units.size()), List.of());
			this.runner.answer(units.subList(from, to));
		}
		return units;
	}

	/**
	 * Answers units later, off the workers. Cancelling withdraws what has not started.
	 */
	public Mono<List<Unit>> later(List<Unit> units, Duration deadline) {
		return submitted(units, deadline).publishOn(Schedulers.boundedElastic());
	}

	Duration deadline(Duration own) {
		return own.isZero() ? this.options.deadline() : own;
	}

	TfException timedOut(Duration deadline) {
		return new TfException(StatusCode.DEADLINE_EXCEEDED,
				"The " + this.function + " did not answer within its deadline of " + deadline.toMillis() + " ms.",
				"Raise the deadline, or send less.");
	}

	/** A stream limits its own jobs, so it is never refused. */
	synchronized void submit(Job job, boolean refusable) {
		if (refusable && (this.queuedRows >= this.options.maxQueuedRows() || this.queuedBytes >= MAX_QUEUED_BYTES)) {
			throw new TfException(StatusCode.UNAVAILABLE,
					"The queue of " + this.function + " is full, with " + this.queuedRows + " rows.",
					"Try again later, or raise tensorflux.batching.max-queued-rows.");
		}
		this.queue.add(job);
		count(job.units, 1);
		hire();
	}

	synchronized void cancel(Job job) {
		job.cancelled = true;
		if (this.queue.remove(job)) {
			count(job.units.subList(job.next, job.units.size()), -1);
		}
	}

	private Mono<List<Unit>> submitted(List<Unit> units, Duration own) {
		Mono<List<Unit>> answers = units.isEmpty() ? Mono.just(units) : Mono.create(sink -> {
			Job job = new Job(units, () -> sink.success(units));
			submit(job, true);
			sink.onCancel(() -> cancel(job));
		});
		Duration deadline = deadline(own);
		return deadline.isZero() ? answers : answers.timeout(deadline, Mono.error(() -> timedOut(deadline)));
	}

	private void hire() {
		if (!this.queue.isEmpty() && this.workers < WORKERS) {
			this.workers++;
			THREADS.execute(this::work);
		}
	}

	private void work() {
		List<Unit> batch = new ArrayList<>();
		Map<Job, Integer> shares = new LinkedHashMap<>();
		while (take(batch, shares)) {
			this.runner.answer(batch);
			shares.forEach((job, count) -> {
				job.answered(count);
				giveBack(job);
			});
			batch.clear();
			shares.clear();
		}
	}

	/** A job whose order matters leaves the queue while one of its units runs. */
	private synchronized boolean take(List<Unit> batch, Map<Job, Integer> shares) {
		boolean merges = this.runner.mayMerge();
		for (Iterator<Job> jobs = this.queue.iterator(); jobs.hasNext() && (batch.isEmpty()
				|| (merges && this.options.mergeCallers() && batch.size() < this.options.maxRows()));) {
			Job job = jobs.next();
			List<Unit> rest = job.units.subList(job.next, job.units.size());
			int count = fitting(rest, batch);
			if (count > 0) {
				batch.addAll(rest.subList(0, count));
				shares.put(job, count);
				count(rest.subList(0, count), -1);
				job.next += count;
				job.resting = job.next < job.units.size() && !this.runner.isStateless();
				if (job.next == job.units.size() || job.resting) {
					jobs.remove();
				}
			}
		}
		this.workers -= batch.isEmpty() ? 1 : 0;
		hire();
		return !batch.isEmpty();
	}

	private synchronized void giveBack(Job job) {
		if (job.resting && job.cancelled) {
			count(job.units.subList(job.next, job.units.size()), -1);
		}
		else if (job.resting) {
			this.queue.add(job);
		}
		job.resting = false;
	}

	/**
	 * Returns how many of the first candidates can be added to a batch. An empty batch
	 * takes at least one.
	 */
	private int fitting(List<Unit> candidates, List<Unit> batch) {
		Unit first = batch.isEmpty() ? candidates.get(0) : batch.get(0);
		long rows = 0;
		long bytes = 0;
		for (Unit unit : batch) {
			rows += unit.rows;
			bytes += unit.bytes;
		}
		int count = 0;
		for (Unit unit : candidates) {
			rows += unit.rows;
			bytes += unit.bytes;
			if (unit != first && (rows > this.options.maxRows() || bytes > MAX_BATCH_BYTES || !first.canJoin(unit)
					|| !this.runner.mayMerge())) {
				break;
			}
			count++;
		}
		return count;
	}

	private void count(List<Unit> units, int sign) {
		for (Unit unit : units) {
			this.queuedRows += (long) sign * Math.max(1, unit.rows);
			this.queuedBytes += sign * unit.bytes;
		}
	}

}
