package io.tensorflux.reactive.internal;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

import io.tensorflux.spi.ContextThreads;

/**
 * The signals, demand and read-ahead of an operator that emits one result for each
 * element.
 * <p>
 * Signals only record what happened. One drain loop at a time, on a thread of its own,
 * takes the steps and does all the signalling, so users' code never holds a worker. More
 * elements are requested on yet another thread, so a source that blocks does not hold
 * back answers.
 *
 * @param <I> the elements
 * @param <O> what is emitted for each
 */
public abstract class ReadAheadSubscriber<I, O> implements CoreSubscriber<I>, Subscription, Scannable {

	/** Enough to keep a function's workers busy while the oldest chunk is emitted. */
	protected static final int MAX_CHUNKS = Runtime.getRuntime().availableProcessors() + 1;

	protected static final int MAX_READ_AHEAD = 2048;

	private static final int FIRST_REQUEST = 32;

	private static final long READ_AHEAD_BYTES = 32 << 20;

	protected final Queue<I> arrived = new ConcurrentLinkedQueue<>();

	private final CoreSubscriber<? super O> downstream;

	private final Executor threads;

	private final AtomicLong demand = new AtomicLong();

	private final AtomicInteger pendingDrains = new AtomicInteger();

	private final AtomicLong toRequest = new AtomicLong();

	private Subscription upstream = Operators.emptySubscription();

	private volatile @Nullable Throwable upstreamError;

	private volatile boolean upstreamDone;

	private volatile boolean cancelled;

	/** Elements requested from upstream and not yet emitted. */
	private int outstanding = FIRST_REQUEST;

	protected ReadAheadSubscriber(CoreSubscriber<? super O> downstream, ContextThreads threads) {
		this.downstream = downstream;
		this.threads = new StreamExecutor(threads);
	}

	/** Submits and emits what it can, and tells whether it should be called again. */
	protected abstract boolean step();

	/** Returns the most bytes that an element has needed, or 0 until that is known. */
	protected abstract long largestElement();

	/**
	 * Cancels the calls and discards the elements, once or more after the stream's end.
	 */
	protected abstract void discard();

	@Override
	public Context currentContext() {
		return this.downstream.currentContext();
	}

	/** Lets an operator downstream find the group that its rows come from. */
	@Override
	@SuppressWarnings("rawtypes")
	public @Nullable Object scanUnsafe(Attr key) {
		return Attr.PARENT.equals(key) ? this.upstream : null;
	}

	@Override
	public void onSubscribe(Subscription subscription) {
		this.upstream = subscription;
		// A pending drain keeps anything from being emitted before onSubscribe returns.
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

	protected final void wake() {
		if (this.pendingDrains.getAndIncrement() == 0) {
			offload(this::drain);
		}
	}

	private void offload(Runnable task) {
		try {
			this.threads.execute(Schedulers.onSchedule(task));
		}
		catch (RejectedExecutionException | OutOfMemoryError noThread) {
			finish(noThread);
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
				progress = step();
				replenish();
			}
			if (this.cancelled) {
				discard();
				Operators.onDiscardQueueWithClear(this.arrived, currentContext(), null);
			}
		}
	}

	/** Tells whether a result may be emitted now. */
	protected final boolean isWanted() {
		return !this.cancelled && this.demand.get() > 0;
	}

	protected final boolean isCancelled() {
		return this.cancelled;
	}

	protected final void emit(O result) {
		if (this.demand.get() != Long.MAX_VALUE) {
			this.demand.decrementAndGet();
		}
		this.outstanding--;
		this.downstream.onNext(result);
	}

	/**
	 * Passes upstream's end on, if it has come. Call it while no element is under way.
	 */
	protected final void finishIfDone() {
		if (this.upstreamDone && this.arrived.isEmpty()) {
			finish(this.upstreamError);
		}
	}

	private void replenish() {
		long largest = largestElement();
		int readAhead = (largest == 0) ? FIRST_REQUEST
				: (int) Math.max(2, Math.min(MAX_READ_AHEAD, READ_AHEAD_BYTES / largest));
		int room = readAhead - this.outstanding;
		if (!this.upstreamDone && !this.cancelled && room >= Math.max(1, readAhead / 4)) {
			this.outstanding += room;
			if (this.toRequest.getAndAdd(room) == 0) {
				offload(this::requestUpstream);
			}
		}
	}

	protected final void finish(@Nullable Throwable error) {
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

}
