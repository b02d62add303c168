package io.tensorflux.reactive;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

import io.tensorflux.Tensors;

/**
 * One subscription to {@link TfOperators#infer}. Signals from either side only record
 * what happened; a drain loop, which runs on one thread at a time, makes the calls and
 * does all the signalling.
 */
final class InferSubscriber implements CoreSubscriber<Tensors>, Subscription {

	private static final int MAX_BATCH = 256;

	private static final long READ_AHEAD_BYTES = 16 << 20;

	private final CoreSubscriber<? super Tensors> downstream;

	private final RowBatches batches;

	private final Queue<Tensors> rows = new ConcurrentLinkedQueue<>();

	private final Queue<Tensors> answers = new ArrayDeque<>();

	private final AtomicLong demand = new AtomicLong();

	private final AtomicInteger pendingDrains = new AtomicInteger();

	private Subscription upstream = Operators.emptySubscription();

	private volatile @Nullable Throwable upstreamError;

	private volatile boolean upstreamDone;

	private volatile boolean cancelled;

	private @Nullable Throwable failure;

	/**
	 * Rows requested from upstream and not yet taken into a batch. The first comes alone,
	 * to show their size.
	 */
	private int unanswered = 1;

	private int readAhead = 1;

	InferSubscriber(CoreSubscriber<? super Tensors> downstream, RowBatches batches) {
		this.downstream = downstream;
		this.batches = batches;
	}

	@Override
	public Context currentContext() {
		return this.downstream.currentContext();
	}

	@Override
	public void onSubscribe(Subscription subscription) {
		this.upstream = subscription;
		this.downstream.onSubscribe(this);
		subscription.request(1);
	}

	@Override
	public void onNext(Tensors row) {
		this.rows.add(row);
		schedule();
	}

	@Override
	public void onError(Throwable error) {
		this.upstreamError = error;
		onComplete();
	}

	@Override
	public void onComplete() {
		this.upstreamDone = true;
		schedule();
	}

	@Override
	public void request(long count) {
		if (Operators.validate(count)) {
			this.demand.accumulateAndGet(count, Operators::addCap);
			schedule();
		}
	}

	@Override
	public void cancel() {
		this.cancelled = true;
		this.upstream.cancel();
	}

	private void schedule() {
		if (this.pendingDrains.getAndIncrement() == 0) {
			try {
				Schedulers.boundedElastic().schedule(this::drain);
			}
			catch (RejectedExecutionException rejected) {
				finish(rejected);
			}
		}
	}

	private void drain() {
		for (int seen = this.pendingDrains.get(); seen != 0; seen = this.pendingDrains.addAndGet(-seen)) {
			boolean progress = true;
			while (progress && !this.cancelled) {
				progress = step();
			}
		}
	}

	private boolean step() {
		if (!this.answers.isEmpty()) {
			boolean wanted = this.demand
				.getAndUpdate(count -> (count == 0 || count == Long.MAX_VALUE) ? count : count - 1) > 0;
			if (wanted) {
				this.downstream.onNext(this.answers.remove());
			}
			return wanted;
		}
		boolean done = this.upstreamDone;
		if (this.failure != null || (done && this.rows.isEmpty())) {
			finish((this.failure != null) ? this.failure : this.upstreamError);
			return false;
		}
		if (!done && this.unanswered <= this.readAhead / 2) {
			int more = this.readAhead - this.unanswered;
			this.unanswered = this.readAhead;
			this.upstream.request(more);
			return true;
		}
		return this.demand.get() > 0 && answerBatch();
	}

	private boolean answerBatch() {
		Tensors first = this.rows.peek();
		if (first == null) {
			return false;
		}
		List<Tensors> batch = new ArrayList<>();
		for (Tensors next = first; next != null && batch.size() < MAX_BATCH
				&& RowBatches.alike(first, next); next = this.rows.peek()) {
			batch.add(this.rows.remove());
		}
		this.unanswered -= batch.size();
		this.readAhead = (int) Math.max(1,
				Math.min(2 * MAX_BATCH, READ_AHEAD_BYTES / Math.max(1, RowBatches.byteSize(first))));
		try {
			this.batches.answer(batch, this.answers::add);
		}
		catch (RuntimeException | Error thrown) {
			this.failure = thrown;
			this.upstream.cancel();
		}
		return true;
	}

	private void finish(@Nullable Throwable error) {
		cancel();
		if (error != null) {
			this.downstream.onError(error);
		}
		else {
			this.downstream.onComplete();
		}
	}

}
