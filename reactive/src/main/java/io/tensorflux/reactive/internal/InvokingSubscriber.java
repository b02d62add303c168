package io.tensorflux.reactive.internal;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Operators;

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
 *
 * @param <I> the elements
 * @param <O> what is emitted for each
 */
public final class InvokingSubscriber<I, O> extends ReadAheadSubscriber<I, O> {

	/** A chunk has no more rows than would give this many bytes of answers. */
	private static final long CHUNK_ANSWER_BYTES = 8 << 20;

	/** Prepares the call for a chunk, given what takes its inputs. */
	private final Function<Function<LeasedVersion, List<CallInput>>, Invocation> calls;

	private final Function<ServedFunction, StreamCodec<I, O>> codecs;

	private final Deque<Chunk> inFlight = new ArrayDeque<>();

	private long largestInput;

	private long largestAnswer;

	/** The call that the drain loop runs itself, which another thread must cancel. */
	private volatile @Nullable Invocation runningHere;

	public InvokingSubscriber(CoreSubscriber<? super O> downstream, Invoker invoker, CallTarget target,
			CallOptions options, Function<ServedFunction, StreamCodec<I, O>> codecs) {
		super(downstream, invoker.threads());
		this.calls = decoder -> invoker.prepare(target, options, decoder);
		this.codecs = codecs;
	}

	@Override
	public void cancel() {
		super.cancel();
		Optional.ofNullable(this.runningHere).ifPresent(Invocation::cancel);
	}

	@Override
	protected boolean step() {
		return emitHead() || submit();
	}

	@Override
	protected long largestElement() {
		return this.largestInput;
	}

	private boolean emitHead() {
		Chunk head = this.inFlight.peek();
		if (head == null) {
			finishIfDone();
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
		int from = head.emitted;
		for (; head.emitted < head.elements.size() && isWanted(); head.emitted++) {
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
			emit(result);
		}
		if (head.emitted == head.elements.size()) {
			this.inFlight.remove();
		}
		return head.emitted > from;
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
		if (!isWanted() || this.arrived.isEmpty()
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
			if (isCancelled()) {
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

	@Override
	protected void discard() {
		for (Chunk chunk = this.inFlight.poll(); chunk != null; chunk = this.inFlight.poll()) {
			Objects.requireNonNull(chunk.invocation).cancel();
			Operators.onDiscardMultiple(chunk.elements.subList(chunk.emitted, chunk.elements.size()), currentContext());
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
