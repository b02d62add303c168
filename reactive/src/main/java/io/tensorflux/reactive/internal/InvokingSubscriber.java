package io.tensorflux.reactive.internal;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

import io.tensorflux.Tensors;
import io.tensorflux.reactive.spi.ReactiveCalls.StreamCodec;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invocation;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * Sends a stream's elements through the {@link Invoker}, and emits a result for each, in
 * order. Each chunk holds the version that was being served when it was submitted.
 * <p>
 * Signals only record what happened. One drain loop at a time, on a thread of its own,
 * submits chunks and does all the signalling, so users' code never holds a worker. More
 * elements are requested on yet another thread, so a source that blocks does not hold
 * back answers.
 *
 * @param <I> the elements
 * @param <O> what is emitted for each
 */
public final class InvokingSubscriber<I, O> implements CoreSubscriber<I>, Subscription {

	private static final int FIRST_REQUEST = 32;

	private static final int MAX_READ_AHEAD = 2048;

	private static final long READ_AHEAD_BYTES = 32 << 20;

	/** A chunk has no more rows than would give this many bytes of answers. */
	private static final long CHUNK_ANSWER_BYTES = 8 << 20;

	/** Enough to keep a function's workers busy while the oldest chunk is emitted. */
	private static final int MAX_CHUNKS = Runtime.getRuntime().availableProcessors() + 1;

	private final CoreSubscriber<? super O> downstream;

	private final Executor threads;

	/** Prepares the call for a chunk, given what takes its inputs. */
	private final Function<Function<LeasedVersion, List<CallInput>>, Invocation> calls;

	private final Function<ServedFunction, StreamCodec<I, O>> codecs;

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

	private long largestInput;

	private long largestAnswer;

	/** The call that the drain loop runs itself, which another thread must cancel. */
	private volatile @Nullable Invocation runningHere;

	public InvokingSubscriber(CoreSubscriber<? super O> downstream, Invoker invoker, CallTarget target,
			CallOptions options, Function<ServedFunction, StreamCodec<I, O>> codecs) {
		this.downstream = downstream;
		this.threads = new StreamExecutor(invoker.threads());
		this.calls = decoder -> invoker.prepare(target, options, decoder);
		this.codecs = codecs;
	}

	@Override
	public Context currentContext() {
		return this.downstream.currentContext();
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
		Optional.ofNullable(this.runningHere).ifPresent(Invocation::cancel);
		wake();
	}

	private void wake() {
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
		CallResult ended = head.result;
		if (ended == null) {
			return false;
		}
		List<CallOutput> outputs = ended.outputs();
		if (head.emitted == 0) {
			noteAnswerSize(outputs.get(0));
		}
		long wanted = this.demand.get();
		int from = head.emitted;
		for (; head.emitted < head.elements.size() && head.emitted - from < wanted && !this.cancelled; head.emitted++) {
			O result;
			try {
				result = Objects.requireNonNull(head.codec)
					.toResult()
					.apply(head.elements.get(head.emitted), outputs.get(head.emitted));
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
			this.inFlight.remove();
		}
		return count > 0;
	}

	private void noteAnswerSize(CallOutput output) {
		Tensors answer = output.answer();
		long bytes = 1;
		for (int i = 0; answer != null && i < answer.size(); i++) {
			bytes += answer.get(i).byteSize() + answer.get(i).size();
		}
		this.largestAnswer = Math.max(this.largestAnswer, bytes);
	}

	/**
	 * Submits a chunk if there is demand. Until a function is known to be stateless, it
	 * gets one element at a time. Such a call runs on this thread, which saves two thread
	 * hops.
	 */
	private boolean submit() {
		Chunk last = this.inFlight.peekLast();
		if (this.cancelled || this.demand.get() == 0 || this.arrived.isEmpty()
				|| (last != null && (this.inFlight.size() >= MAX_CHUNKS || last.orderMatters))) {
			return false;
		}
		Chunk chunk = new Chunk();
		Invocation invocation;
		try {
			invocation = this.calls.apply(chunk::decode);
		}
		catch (RuntimeException | Error notServed) {
			if (last == null || !chunk.elements.isEmpty()) {
				finish(notServed);
			}
			return false;
		}
		chunk.invocation = invocation;
		this.inFlight.add(chunk);
		if (invocation.runsOnCallingThread()) {
			this.runningHere = invocation;
			if (this.cancelled) {
				invocation.cancel();
			}
			chunk.result = invocation.await();
		}
		else {
			invocation.start(result -> {
				chunk.result = result;
				wake();
			});
		}
		return true;
	}

	private void replenish() {
		int readAhead = (this.largestInput == 0) ? FIRST_REQUEST
				: (int) Math.max(2, Math.min(MAX_READ_AHEAD, READ_AHEAD_BYTES / this.largestInput));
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
			Objects.requireNonNull(chunk.invocation).cancel();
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

		@Nullable StreamCodec<I, O> codec;

		@Nullable Invocation invocation;

		volatile @Nullable CallResult result;

		boolean orderMatters;

		int emitted;

		/** Takes as many of the waiting elements as suit the version's function. */
		List<CallInput> decode(LeasedVersion version) {
			InvokingSubscriber<I, O> stream = InvokingSubscriber.this;
			ServedFunction function = version.function();
			StreamCodec<I, O> versionsCodec = stream.codecs.apply(function);
			this.codec = versionsCodec;
			this.orderMatters = !function.isStateless();
			int maxAlike = function.chunkSize();
			// Rows of many shapes form many batches, so a chunk takes more of them.
			long maxInputs = Math.min((maxAlike > 1) ? MAX_READ_AHEAD : 1,
					Math.max(1, CHUNK_ANSWER_BYTES / Math.max(1, stream.largestAnswer)));
			int likeFirst = 0;
			List<CallInput> inputs = new ArrayList<>();
			long bytes = 0;
			do {
				I element = stream.arrived.remove();
				CallInput input;
				try {
					input = versionsCodec.toInput().apply(element);
				}
				catch (RuntimeException | Error failure) {
					input = CallInput.failed(failure);
				}
				this.elements.add(element);
				inputs.add(input);
				bytes += input.bytes();
				likeFirst += (input.rows() == 0 || input.canJoin(inputs.get(0))) ? 1 : 0;
				stream.largestInput = Math.max(stream.largestInput, Math.max(1, input.bytes()));
			}
			while (likeFirst < maxAlike && inputs.size() < maxInputs
					&& bytes + stream.largestInput <= function.options().maxBytes() && !stream.arrived.isEmpty());
			return inputs;
		}

	}

}
