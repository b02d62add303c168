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
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;

import io.tensorflux.GraphFunction;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.internal.call.CallListener;
import io.tensorflux.internal.call.CheckedFunction;
import io.tensorflux.internal.call.Lease;
import io.tensorflux.internal.model.SignatureFunction;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The queue and workers of one function of one model version. A free worker takes what
 * has queued, up to a limit, so an idle model adds no delay and a busy one forms large
 * batches. Each function has up to one worker for each core, on threads that it shares
 * with no slower one.
 */
public final class Batcher {

	static final int WORKERS = Runtime.getRuntime().availableProcessors();

	/** Where Micrometer keeps the current observation in a Reactor context. */
	public static final String OBSERVATION = "micrometer.observation";

	private static final long MAX_QUEUED_BYTES = 64 << 20;

	final BatchOptions options;

	final Verdict verdict;

	private final BatchRunner runner;

	private final Callee callee;

	private final GraphFunction function;

	private final Deque<Job> queue = new ArrayDeque<>();

	private long queuedRows;

	private long queuedBytes;

	private int workers;

	private Batcher(GraphFunction function) {
		this.function = function;
		this.options = BatchOptions.of(function);
		this.callee = new Callee(function);
		this.runner = new BatchRunner(this.callee, this.options);
		this.verdict = this.runner.verdict;
	}

	/**
	 * Takes the function of one version, as a {@link Lease} holds it. It keeps its
	 * batcher, which so ends with the version.
	 */
	public static Batcher of(GraphFunction function) {
		return CheckedFunction.attachment(function, Batcher.class, Batcher.class, () -> new Batcher(function));
	}

	public BatchOptions options() {
		return this.options;
	}

	/** A model's graph and signature can be judged before any call. */
	public BatchingState state() {
		if (this.function instanceof SignatureFunction) {
			this.verdict.inspect(Tensors.of(Map.of()));
		}
		return this.verdict.state();
	}

	/** Probes with a sample's rows, so that the first batch need not. */
	public void rehearse(Tensors sample) {
		Unit unit = Unit.withAnyShapes(sample, this.function.signature());
		if (unit.rows > 0) {
			this.verdict.allows(List.of(unit));
		}
	}

	/**
	 * Makes units, answers them and blocks. With nobody to merge with and no deadline, it
	 * uses the calling thread. A zero deadline means the model's.
	 */
	public List<Unit> call(Supplier<List<Unit>> input, Duration deadline) {
		if (Schedulers.isInNonBlockingThread()) {
			throw new IllegalStateException(
					"A blocking call of " + this.function + " was made on the non-blocking thread "
							+ Thread.currentThread().getName() + ". Return a Mono or a Flux instead.");
		}
		if (this.options.mergeCallers() || !deadline(deadline).isZero()) {
			return Objects.requireNonNull(later(input, deadline).block());
		}
		CallListener.Call call = started(Context.empty());
		List<Unit> units;
		try {
			units = input.get();
		}
		catch (RuntimeException badInput) {
			call.ended(0, badInput);
			throw badInput;
		}
		for (int from = 0, to; from < units.size(); from = to) {
			to = from + fitting(units.subList(from, units.size()), List.of());
			this.runner.answer(units.subList(from, to));
		}
		Unit.report(call, units);
		return units;
	}

	/**
	 * Makes units on subscription, and answers them later. Cancelling withdraws what has
	 * not started. It signals on a worker, so leave that before running users' code.
	 */
	public Mono<List<Unit>> later(Supplier<List<Unit>> input, Duration own) {
		Duration deadline = deadline(own);
		return Mono.create(sink -> {
			Pending pending = new Pending(sink, started(sink.contextView()));
			try {
				List<Unit> units = input.get();
				if (units.isEmpty()) {
					pending.answered(units);
					return;
				}
				Job job = new Job(units, () -> pending.answered(units));
				submit(job, true);
				Consumer<TfException> giveUp = reason -> {
					cancel(job);
					pending.failed(reason);
				};
				sink.onCancel(() -> {
					pending.abandoned = true;
					giveUp.accept(cancelled());
				});
				if (!deadline.isZero()) {
					sink.onDispose(Threads.ALARMS.schedule(() -> giveUp.accept(timedOut(deadline)), deadline.toNanos(),
							TimeUnit.NANOSECONDS));
				}
			}
			catch (RuntimeException failure) {
				pending.failed(failure);
			}
		});
	}

	/**
	 * Tells the listeners that a call begins, inside the context's observation if any.
	 */
	public CallListener.Call started(ContextView context) {
		return this.callee.listener.started(this.callee.origin, context.getOrDefault(OBSERVATION, null));
	}

	Duration deadline(Duration own) {
		return own.isZero() ? this.options.deadline() : own;
	}

	/** Returns what listeners hear of a caller that stopped waiting. */
	static TfException cancelled() {
		return new TfException(StatusCode.CANCELLED, "The call was cancelled.", "");
	}

	TfException timedOut(Duration deadline) {
		return new TfException(StatusCode.DEADLINE_EXCEEDED,
				"The " + this.function + " did not answer within its deadline of " + deadline.toMillis() + " ms.",
				"Raise the deadline, or send less.");
	}

	/** Refuses a single call now, if the queue would. */
	public synchronized void requireRoom() {
		if (this.queuedRows >= this.options.maxQueuedRows() || this.queuedBytes >= MAX_QUEUED_BYTES) {
			throw new TfException(StatusCode.UNAVAILABLE,
					"The queue of " + this.function + " is full, with " + this.queuedRows + " rows.",
					(this.queuedBytes >= MAX_QUEUED_BYTES) ? "Try again later."
							: "Try again later, or raise tensorflux.batching.max-queued-rows.");
		}
	}

	/** A stream limits its own jobs, so it is never refused. */
	void submit(Job job, boolean refusable) {
		boolean hires;
		synchronized (this) {
			if (refusable) {
				requireRoom();
			}
			this.queue.add(job);
			count(job.units, 1);
			hires = hire();
		}
		// A worker that is woken under the lock goes back to sleep on it.
		if (hires) {
			Workers.execute(this::work);
		}
	}

	synchronized void cancel(Job job) {
		job.cancelled = true;
		job.units.forEach(unit -> unit.withdrawn = true);
		if (this.queue.remove(job)) {
			count(job.units.subList(job.next, job.units.size()), -1);
		}
	}

	/** Counts one more worker if there is work and room for it. The caller starts it. */
	private boolean hire() {
		boolean hires = !this.queue.isEmpty() && this.workers < WORKERS;
		this.workers += hires ? 1 : 0;
		return hires;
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
		boolean merges = this.verdict.mayMerge();
		for (Iterator<Job> jobs = this.queue.iterator(); jobs.hasNext() && (batch.isEmpty()
				|| (merges && this.options.mergeCallers() && batch.size() < this.options.maxRows()));) {
			Job job = jobs.next();
			List<Unit> rest = job.units.subList(job.next, job.units.size());
			int count = fitting(rest, batch);
			if (count > 0) {
				if (job.next == 0) {
					this.callee.listener.waited(this.callee.origin, System.nanoTime() - job.submitted);
				}
				batch.addAll(rest.subList(0, count));
				shares.put(job, count);
				count(rest.subList(0, count), -1);
				job.next += count;
				job.resting = job.next < job.units.size() && !this.verdict.isStateless();
				if (job.next == job.units.size() || job.resting) {
					jobs.remove();
				}
			}
		}
		this.workers -= batch.isEmpty() ? 1 : 0;
		if (hire()) {
			Workers.execute(this::work);
		}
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
			if (unit != first && (rows > this.options.maxRows() || bytes > this.options.maxBytes()
					|| !first.canJoin(unit) || !this.verdict.mayMerge())) {
				break;
			}
			count++;
		}
		return count;
	}

	private void count(List<Unit> units, int sign) {
		long rows = 0;
		for (Unit unit : units) {
			rows += (long) sign * Math.max(1, unit.rows);
			this.queuedBytes += sign * unit.bytes;
		}
		this.queuedRows += rows;
		this.callee.listener.queued(this.callee.origin, rows);
	}

	/** A caller who gets whichever comes first: the answer, the deadline or a cancel. */
	private static final class Pending {

		private final AtomicBoolean ended = new AtomicBoolean();

		private final MonoSink<List<Unit>> sink;

		volatile boolean abandoned;

		private final CallListener.Call call;

		Pending(MonoSink<List<Unit>> sink, CallListener.Call call) {
			this.sink = sink;
			this.call = call;
		}

		void answered(List<Unit> units) {
			// A job's units are withdrawn together, the first one first.
			if ((units.isEmpty() || !units.get(0).withdrawn) && this.ended.compareAndSet(false, true)) {
				Unit.report(this.call, units);
				this.sink.success(units);
			}
		}

		void failed(RuntimeException failure) {
			if (this.ended.compareAndSet(false, true)) {
				this.call.ended(0, failure);
				if (!this.abandoned) {
					this.sink.error(failure);
				}
			}
		}

	}

}
