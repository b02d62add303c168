package io.tensorflux.reactive.internal.batch;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;

import io.tensorflux.GraphFunction;
import io.tensorflux.TfException;
import io.tensorflux.internal.call.CallListener;
import io.tensorflux.internal.call.Lease;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/**
 * Sends a stream's elements through a function's batcher, and emits a result for each, in
 * order. Each chunk holds the version that was being served when it was submitted.
 * <p>
 * Signals only record what happened. One drain loop at a time, on a thread of its own,
 * submits jobs and does all the signalling, so users' code never holds a worker. More
 * elements are requested on yet another thread, so a source that blocks does not hold
 * back answers.
 *
 * @param <I> the elements
 * @param <O> what is emitted for each
 */
public final class BatchStream<I, O> implements CoreSubscriber<I>, Subscription {

	private static final int FIRST_REQUEST = 32;

	private static final int MAX_READ_AHEAD = 2048;

	private static final long READ_AHEAD_BYTES = 32 << 20;

	private final CoreSubscriber<? super O> downstream;

	private final GraphFunction function;

	private final Duration deadline;

	private final Function<GraphFunction, Codec<I, O>> codecs;

	private final Queue<I> arrived = new ConcurrentLinkedQueue<>();

	private final Deque<Chunk> inFlight = new ArrayDeque<>();

	private final AtomicLong demand = new AtomicLong();

	private final AtomicInteger pendingDrains = new AtomicInteger();

	private final AtomicLong toRequest = new AtomicLong();

	private Subscription upstream = Operators.emptySubscription();

	private volatile @Nullable Throwable upstreamError;

	private volatile boolean upstreamDone;

	private volatile boolean cancelled;

	/** Elements requested from upstream and not yet emitted. */
	private int outstanding = FIRST_REQUEST;

	private long largestUnit;

	private BatchStream(CoreSubscriber<? super O> downstream, GraphFunction function, Duration deadline,
			Function<GraphFunction, Codec<I, O>> codecs) {
		this.downstream = downstream;
		this.function = function;
		this.deadline = deadline;
		this.codecs = codecs;
	}

	/**
	 * Asks for a codec for each chunk, giving the function of the version that will
	 * answer it. A zero deadline means the model's.
	 */
	public static <I, O> Flux<O> through(Flux<I> elements, GraphFunction function, Duration deadline,
			Function<GraphFunction, Codec<I, O>> codecs) {
		return new FluxOperator<I, O>(elements) {
			@Override
			public void subscribe(CoreSubscriber<? super O> subscriber) {
				this.source.subscribe(new BatchStream<I, O>(subscriber, function, deadline, codecs));
			}
		};
	}

	@Override
	public Context currentContext() {
		return this.downstream.currentContext();
	}

	@Override
	public void onSubscribe(Subscription subscription) {
		this.upstream = subscription;
		// Held, so that nothing is emitted before onSubscribe returns.
		this.pendingDrains.incrementAndGet();
		this.downstream.onSubscribe(this);
		offload(this::drain);
		this.toRequest.addAndGet(FIRST_REQUEST);
		requestUpstream();
	}

	@Override
	public void onNext(I element) {
		this.arrived.add(element);
		wake();
	}

	@Override
	public void onError(Throwable error) {
		this.upstreamError = error;
		onComplete();
	}

	@Override
	public void onComplete() {
		this.upstreamDone = true;
		wake();
	}

	@Override
	public void request(long count) {
		if (Operators.validate(count)) {
			this.demand.accumulateAndGet(count, Operators::addCap);
			wake();
		}
	}

	@Override
	public void cancel() {
		this.cancelled = true;
		this.upstream.cancel();
		wake();
	}

	private void wake() {
		if (this.pendingDrains.getAndIncrement() == 0) {
			offload(this::drain);
		}
	}

	private void offload(Runnable task) {
		try {
			Threads.STREAMS.schedule(task);
		}
		catch (RejectedExecutionException rejected) {
			finish(rejected);
		}
	}

	private void requestUpstream() {
		for (long count = this.toRequest.get(); count > 0; count = this.toRequest.addAndGet(-count)) {
			this.upstream.request(count);
		}
	}

	private void drain() {
		for (int seen = this.pendingDrains.get(); seen != 0; seen = this.pendingDrains.addAndGet(-seen)) {
			boolean progress = true;
			while (progress && !this.cancelled) {
				progress = emit() || submit();
				replenish();
			}
			if (this.cancelled) {
				discard();
			}
		}
	}

	private boolean emit() {
		boolean done = this.upstreamDone;
		Chunk head = this.inFlight.peek();
		if (head == null) {
			if (done && this.arrived.isEmpty()) {
				finish(this.upstreamError);
			}
			return false;
		}
		List<Unit> units = head.outcome.get();
		if (units == null) {
			return false;
		}
		long wanted = this.demand.get();
		int from = head.emitted;
		for (; head.emitted < head.elements.size() && head.emitted - from < wanted && !this.cancelled; head.emitted++) {
			O result;
			try {
				result = head.codec.toResult().apply(head.elements.get(head.emitted), units.get(head.emitted));
			}
			catch (RuntimeException | Error failure) {
				finish(Exceptions.unwrap(failure));
				return false;
			}
			this.downstream.onNext(result);
		}
		int count = head.emitted - from;
		this.demand.updateAndGet(left -> (left == Long.MAX_VALUE) ? left : left - count);
		this.outstanding -= count;
		if (head.emitted == head.elements.size()) {
			this.inFlight.remove().timer.dispose();
		}
		return count > 0;
	}

	/**
	 * Until a function is known to be stateless, it gets one element at a time, and none
	 * that was not asked for.
	 */
	private boolean submit() {
		Chunk last = this.inFlight.peekLast();
		if (this.cancelled || this.demand.get() == 0 || this.arrived.isEmpty()
				|| (last != null && (this.inFlight.size() > Batcher.WORKERS || !last.batcher.verdict.isStateless()))) {
			return false;
		}
		Chunk chunk;
		try {
			chunk = new Chunk(Lease.of(this.function));
		}
		catch (RuntimeException notServed) {
			if (last == null) {
				finish(notServed);
			}
			return false;
		}
		Batcher batcher = chunk.batcher;
		int limit = (batcher.verdict.isStateless() && batcher.verdict.mayMerge()) ? batcher.options.maxRows() : 1;
		List<Unit> units = new ArrayList<>();
		for (long bytes = 0; units.size() < limit
				&& bytes + this.largestUnit <= Math.max(batcher.options.maxBytes(), this.largestUnit)
				&& !this.arrived.isEmpty();) {
			I element = this.arrived.remove();
			Unit unit = chunk.codec.unit(element);
			chunk.elements.add(element);
			units.add(unit);
			bytes += unit.bytes;
			this.largestUnit = Math.max(this.largestUnit, Math.max(1, unit.bytes));
		}
		this.inFlight.add(chunk);
		chunk.submit(units);
		return true;
	}

	private void replenish() {
		int readAhead = (this.largestUnit == 0) ? FIRST_REQUEST
				: (int) Math.max(2, Math.min(MAX_READ_AHEAD, READ_AHEAD_BYTES / this.largestUnit));
		int room = readAhead - this.outstanding;
		if (!this.upstreamDone && !this.cancelled && room >= Math.max(1, readAhead / 4)) {
			this.outstanding += room;
			if (this.toRequest.getAndAdd(room) == 0) {
				offload(this::requestUpstream);
			}
		}
	}

	private void discard() {
		for (Chunk chunk = this.inFlight.poll(); chunk != null; chunk = this.inFlight.poll()) {
			chunk.giveUp(Batcher.cancelled());
			chunk.timer.dispose();
			Operators.onDiscardMultiple(chunk.elements.subList(chunk.emitted, chunk.elements.size()), currentContext());
		}
		Operators.onDiscardQueueWithClear(this.arrived, currentContext(), null);
	}

	private void finish(@Nullable Throwable error) {
		if (this.cancelled) {
			return;
		}
		this.cancelled = true;
		this.upstream.cancel();
		if (error != null) {
			this.downstream.onError(error);
		}
		else {
			this.downstream.onComplete();
		}
	}

	/** Elements that were submitted together. */
	private final class Chunk {

		final List<I> elements = new ArrayList<>();

		/** The answered units, or failed ones in their place. */
		final AtomicReference<@Nullable List<Unit>> outcome = new AtomicReference<>();

		final Batcher batcher;

		final Codec<I, O> codec;

		private final Lease<GraphFunction> lease;

		private final CallListener.Call call;

		private @Nullable Job job;

		Disposable timer = Disposables.disposed();

		int emitted;

		Chunk(Lease<GraphFunction> lease) {
			this.lease = lease;
			this.codec = lease.map(BatchStream.this.codecs).get();
			this.batcher = Batcher.of(lease.get());
			this.call = this.batcher.started(currentContext());
		}

		void submit(List<Unit> units) {
			this.job = new Job(units, () -> end(units));
			this.batcher.submit(this.job, false);
			Duration limit = this.batcher.deadline(BatchStream.this.deadline);
			if (!limit.isZero()) {
				this.timer = Schedulers.parallel()
					.schedule(() -> giveUp(this.batcher.timedOut(limit)), limit.toNanos(), TimeUnit.NANOSECONDS);
			}
		}

		void giveUp(TfException reason) {
			if (end(Collections.nCopies(this.elements.size(), Unit.failed(reason)))) {
				this.batcher.cancel(Objects.requireNonNull(this.job));
			}
		}

		private boolean end(List<Unit> units) {
			if (!this.outcome.compareAndSet(null, units)) {
				return false;
			}
			Unit.report(this.call, units);
			this.lease.close();
			wake();
			return true;
		}

	}

}
