package io.tensorflux.reactive;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensors;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.reactive.StateStore.Slot;
import io.tensorflux.reactive.internal.ReadAheadSubscriber;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.Invocation;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * Answers each element with the state that its key's previous row left, and emits the
 * outcomes in the stream's order.
 * <p>
 * A row is ready once the row before it of the same key has ended. A call takes the
 * oldest ready rows from anywhere in the read-ahead, so a busy key holds up no other
 * key's batch, and the row that is next to be emitted never waits for a later one. A call
 * only computes a next state, so one that fails changes nothing. Only the drain loop uses
 * these fields.
 *
 * @param <T> the elements, which arrive mixed with the resets of keys
 */
final class KeyedSubscriber<T> extends ReadAheadSubscriber<Object, Outcome<T>> {

	private final KeyedTarget target;

	private final CallOptions options;

	private final Function<? super T, ?> toKey;

	private final Function<? super T, Tensors> toRow;

	private final KeyedState settings;

	private final StateStore store;

	private final Consumer<Object> resetter = this::reset;

	/** The rows that have not been emitted, in the stream's order. */
	private final Deque<Row> rows = new ArrayDeque<>();

	private final Queue<Row> ready = new PriorityQueue<>(Comparator.comparingLong(row -> row.number));

	/** The last row of each key that has rows under way. */
	private final Map<Object, Row> lastRows = new HashMap<>();

	private final List<KeyedCall> calls = new ArrayList<>();

	private @Nullable StateFeedback feedback;

	/** Why no more calls can be made. It is emitted after the outcomes before it. */
	private @Nullable Throwable failure;

	private int swaps;

	private long admitted;

	private long largestRow;

	KeyedSubscriber(CoreSubscriber<? super Outcome<T>> downstream, KeyedTarget target, Function<? super T, ?> toKey,
			Function<? super T, Tensors> toRow, KeyedState settings) {
		super(downstream, target.invoker.threads());
		this.target = target;
		this.options = CallOptions.streamed()
			.withParentObservation(downstream.currentContext().getOrDefault(ReactiveCalls.OBSERVATION, null));
		this.toKey = toKey;
		this.toRow = toRow;
		this.settings = settings;
		this.store = new StateStore(settings, target.invoker.threads());
	}

	@Override
	public void onSubscribe(Subscription subscription) {
		this.settings.streams.add(this.resetter);
		super.onSubscribe(subscription);
	}

	@Override
	protected long largestElement() {
		return this.largestRow;
	}

	@Override
	protected boolean step() {
		boolean progress = !this.arrived.isEmpty();
		for (Object next = this.arrived.poll(); next != null; next = this.arrived.poll()) {
			admit(next);
		}
		progress |= collect();
		while (isWanted() && this.failure == null && !this.ready.isEmpty() && this.calls.size() < MAX_CHUNKS) {
			submit();
		}
		this.store.reportSize();
		while (isWanted() && nextOutcome() != null) {
			emit(Objects.requireNonNull(this.rows.remove().outcome));
			progress = true;
		}
		if (this.failure != null && this.calls.isEmpty() && nextOutcome() == null) {
			finish(this.failure);
		}
		else if (this.rows.isEmpty()) {
			finishIfDone();
		}
		return progress;
	}

	@Override
	protected void discard() {
		this.settings.streams.remove(this.resetter);
		this.calls.forEach(call -> Objects.requireNonNull(call.invocation).cancel());
		this.arrived.removeIf(Reset.class::isInstance);
		this.rows.forEach(row -> Operators.onDiscard(row.element, currentContext()));
		List.of(this.calls, this.rows, this.ready, this.lastRows.keySet()).forEach(Collection::clear);
		this.store.clear();
	}

	/** Any thread may call this, since the reset waits in line with the elements. */
	private void reset(Object key) {
		onNext(new Reset(key));
	}

	private @Nullable Outcome<T> nextOutcome() {
		return this.rows.isEmpty() ? null : this.rows.element().outcome;
	}

	/** Puts an element or a reset behind the rows that its key has under way. */
	@SuppressWarnings("unchecked")
	private void admit(Object arrival) {
		if (arrival instanceof Reset reset) {
			Row last = this.lastRows.get(reset.key());
			if (last != null) {
				last.resetsAfterwards = true;
			}
			else {
				this.store.remove(reset.key());
			}
			return;
		}
		Row row = new Row((T) arrival, this.admitted++);
		this.rows.add(row);
		try {
			row.key = requireKey(this.toKey.apply(row.element));
			row.tensors = Objects.requireNonNull(this.toRow.apply(row.element), "The row is null");
			Row before = this.lastRows.put(row.key, row);
			if (before != null) {
				before.next = row;
				row.slot = before.slot;
			}
			else {
				row.slot = this.store.take(row.key);
				this.ready.add(row);
			}
		}
		catch (RuntimeException | Error mistake) {
			row.fail(mistake);
		}
	}

	private static Object requireKey(@Nullable Object key) {
		if (key == null || key.getClass().isArray()) {
			throw new InvalidInputException("The key is " + ((key != null) ? "an array." : "null."),
					"Use a value that equals the same key of other rows, such as a String or a record.");
		}
		return key;
	}

	private void submit() {
		KeyedCall call = new KeyedCall();
		try {
			Invocation invocation = this.target.prepare(this.options, call::decode);
			call.invocation = invocation;
			this.calls.add(call);
			invocation.start(result -> {
				call.result = result;
				wake();
			});
		}
		catch (RuntimeException | Error unusable) {
			this.failure = unusable;
		}
	}

	/** Ends the rows of the calls that have ended, and tells whether there were any. */
	private boolean collect() {
		return this.calls.removeIf(call -> {
			CallResult result = call.result;
			for (int i = 0; result != null && i < call.members.size(); i++) {
				call.members.get(i)
					.end(Objects.requireNonNull(call.version), result.outputs().get(i), call.swapsBefore);
			}
			return result != null;
		});
	}

	/** Ready rows, each of another key, that were submitted together. */
	private final class KeyedCall {

		final List<Row> members = new ArrayList<>();

		@Nullable StateFeedback version;

		int swapsBefore;

		@Nullable Invocation invocation;

		volatile @Nullable CallResult result;

		List<CallInput> decode(ServedFunction function) {
			KeyedSubscriber<T> stream = KeyedSubscriber.this;
			if (stream.feedback == null || !stream.feedback.function.equals(function)) {
				stream.feedback = new StateFeedback(function, stream.settings);
				stream.swaps++;
				stream.store.reportAs(function.function());
			}
			StateFeedback current = stream.feedback;
			this.version = current;
			this.swapsBefore = stream.swaps;
			List<CallInput> inputs = new ArrayList<>();
			int size = function.chunkSize();
			while (inputs.size() < size && !stream.ready.isEmpty()) {
				Row row = stream.ready.remove();
				this.members.add(row);
				inputs.add(row.input(current));
			}
			return inputs;
		}

	}

	/** An element on its way to its outcome. */
	private final class Row {

		final T element;

		final long number;

		@Nullable Object key;

		/** Its inputs, which include its state once it has been submitted. */
		@Nullable Tensors tensors;

		@Nullable Slot slot;

		/** The next row of its key, if that has arrived. */
		@Nullable Row next;

		boolean resetsAfterwards;

		@Nullable Outcome<T> outcome;

		Row(T element, long number) {
			this.element = element;
			this.number = number;
		}

		CallInput input(StateFeedback version) {
			KeyedSubscriber<T> stream = KeyedSubscriber.this;
			Slot own = Objects.requireNonNull(this.slot);
			try {
				if (own.state != null && own.swaps != stream.swaps && !version.continues(own.state)) {
					own.state = null;
					stream.store.reportEviction("swap");
				}
				this.tensors = version.join(Objects.requireNonNull(this.tensors),
						(own.state != null) ? own.state : version.first(Objects.requireNonNull(this.key)));
				return version.input(this.tensors);
			}
			catch (UnsupportedSignatureException forEveryRow) {
				throw forEveryRow;
			}
			catch (RuntimeException | Error mistake) {
				return CallInput.failed(mistake);
			}
		}

		/**
		 * Sets the outcome, and hands the slot to the key's next row or to the store.
		 */
		void end(StateFeedback version, CallOutput output, int swapsBefore) {
			KeyedSubscriber<T> stream = KeyedSubscriber.this;
			Slot own = Objects.requireNonNull(this.slot);
			long bytes = output.input().bytes() + ((output.answer() != null) ? StateStore.bytes(output.get()) : 0);
			stream.largestRow = Math.max(stream.largestRow, bytes);
			try {
				Tensors answer = version.answer(Objects.requireNonNull(this.tensors), output);
				own.state = version.next(answer, output);
				own.swaps = swapsBefore;
				this.outcome = new Outcome<>(this.element, Optional.of(answer), Optional.empty());
			}
			catch (RuntimeException | Error failed) {
				fail(Objects.requireNonNullElse(output.error(), failed));
			}
			own.state = this.resetsAfterwards ? null : own.state;
			if (this.next != null) {
				stream.ready.add(this.next);
			}
			else {
				stream.lastRows.remove(this.key);
				stream.store.put(Objects.requireNonNull(this.key), own);
			}
		}

		void fail(Throwable error) {
			this.outcome = new Outcome<>(this.element, Optional.empty(), Optional.of(error));
		}

	}

	private record Reset(Object key) {
	}

}
