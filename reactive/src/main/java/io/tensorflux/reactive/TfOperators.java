package io.tensorflux.reactive;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfDataset;
import io.tensorflux.TfException;
import io.tensorflux.TfQueue;
import io.tensorflux.reactive.internal.StreamExecutor;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.reactive.spi.ReactiveCalls.StreamCodec;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.ContextOwned;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.train.Training;
import io.tensorflux.train.TrainingProgress;

/**
 * Operators to compose with {@link Flux#transform}, and sources and sinks. Building one
 * costs nothing, and it can serve many streams.
 * <p>
 * Each keeps order, emits no faster than requested, passes the Reactor context on, and
 * never blocks a non-blocking thread. An error from upstream arrives after the results
 * for all earlier elements. Those that call a function signal on a thread that may be
 * blocked, answer a lone element at once, and read ahead by at most 2,048 elements, or 32
 * MB once they have seen how large elements are. A function that changes state gets one
 * element at a time, in order, and none before its result is requested. If a model's
 * answers depend on that state, a second stream at the same time fails, as does a second
 * group of {@code groupBy}, unless it has {@link #sharedState()}.
 */
public final class TfOperators {

	private static final Duration FOR_EVER = Duration.ofDays(36_500);

	private static final StreamCodec<Tensors, Tensors> WHOLE = new StreamCodec<>(CallInput::arguments,
			(arguments, output) -> output.get());

	private TfOperators() {
	}

	/**
	 * Answers each row, which has no batch axis, with the row that it would get alone.
	 * Rows are batched where that changes no answer. A row that fails ends the stream.
	 */
	public static Function<Flux<Tensors>, Flux<Tensors>> infer(GraphFunction function) {
		return operator(function, new StreamCodec<>(CallInput::row, (row, output) -> output.get()));
	}

	/**
	 * As {@link #infer}, but keeps each element beside its answer or its error, so the
	 * stream survives a bad one. What {@code toRow} throws is such an error too.
	 */
	public static <T> Function<Flux<T>, Flux<Outcome<T>>> inferEach(GraphFunction function,
			Function<? super T, Tensors> toRow) {
		return operator(function,
				new StreamCodec<T, Outcome<T>>(element -> CallInput.row(toRow.apply(element)),
						(element, output) -> new Outcome<>(element, Optional.ofNullable(output.answer()),
								Optional.ofNullable(output.error()))));
	}

	/**
	 * As {@link #inferEach}, but keeps a state for each key: the outputs that are fed
	 * back, and a copy of the variables that a model's signature changes. The model's own
	 * variables stay as they are.
	 * <p>
	 * A key's rows run in order, and rows of different keys are batched where that
	 * changes no answer. A row that fails leaves its key's state as it was. Each
	 * subscription starts without states, so put a {@code retry} upstream. The stream
	 * fails if the function lacks what is to be fed, or changes state that cannot be
	 * copied.
	 * @param toKey gives an element's key, which is compared with {@code equals}
	 * @param toRow gives an element's row, without the inputs that are fed
	 */
	public static <T> Function<Flux<T>, Flux<Outcome<T>>> inferKeyed(GraphFunction function,
			Function<? super T, ?> toKey, Function<? super T, Tensors> toRow, KeyedState state) {
		return elements -> Flux.defer(() -> {
			KeyedTarget target = new KeyedTarget(function);
			return Flux.from(subscriber -> elements.subscribe(
					new KeyedSubscriber<T>(Operators.toCoreSubscriber(subscriber), target, toKey, toRow, state)));
		});
	}

	/**
	 * Says that streams are meant to share a model's state, such as a counter. Pass it to
	 * {@link Flux#contextWrite}; it holds for all operators and clients upstream.
	 */
	public static ContextView sharedState() {
		return Context.of(ReactiveCalls.SHARED_STATE, true);
	}

	/** Answers each element, a whole set of arguments, as a call would. */
	public static Function<Flux<Tensors>, Flux<Tensors>> apply(GraphFunction function) {
		return operator(function, WHOLE);
	}

	/**
	 * Runs a training step on each batch, one after another, and emits its loss: the
	 * step's only result, or the one named {@code loss}. Several streams may train one
	 * model.
	 */
	public static Function<Flux<Tensors>, Flux<Double>> train(GraphFunction step) {
		CallTarget target = CallTarget.of(step);
		return batches -> ReactiveCalls.sharingStream(batches, target, CallOptions.streamed(), version -> WHOLE)
			.map(result -> ((result.size() == 1) ? result.single() : result.get("loss")).toDouble());
	}

	/**
	 * Runs a training for each subscriber, and emits its progress. It takes a step only
	 * when one is requested. Cancelling stops it after the step or the save that is under
	 * way.
	 */
	public static Flux<TrainingProgress> fit(Training training) {
		Executor threads = new StreamExecutor(threadsOf(training.stream().spliterator()));
		// A scheduler on a plain executor never interrupts, which would break a save.
		return iterate(training::stream).subscribeOn(Schedulers.fromExecutor(threads, true));
	}

	/** Stacks that many rows, waiting for them. The last batch may be smaller. */
	public static Function<Flux<Tensors>, Flux<Tensors>> batch(int size) {
		requirePositive(size);
		return errorLast(rows -> rows.buffer(size).map(group -> Rows.join(group, Tensor::stack)));
	}

	/** Cuts each batch into its rows. */
	public static Function<Flux<Tensors>, Flux<Tensors>> unbatch() {
		return errorLast(batches -> batches.concatMapIterable(Rows::cut, 1));
	}

	/**
	 * Stacks the last {@code size} rows along a new first axis, once every {@code stride}
	 * rows. Only full windows are emitted.
	 */
	public static Function<Flux<Tensors>, Flux<Tensors>> window(int size, int stride) {
		requirePositive(Math.min(size, stride));
		return errorLast(rows -> rows.buffer(size, stride)
			.filter(group -> group.size() == size)
			.map(group -> Rows.join(group, Tensor::stack)));
	}

	/**
	 * Iterates over a dataset for each subscriber, and frees the iteration when the
	 * stream ends or is cancelled.
	 */
	public static Flux<Tensors> from(TfDataset dataset) {
		return onThreadsOf(dataset, iterate(dataset::stream));
	}

	/**
	 * Takes an element from a queue for each one requested, until the queue is closed and
	 * empty. Cancelling ends the wait; an element that is taken at that very moment is
	 * dropped.
	 */
	public static Flux<Tensors> from(TfQueue queue) {
		return onThreadsOf(queue,
				Flux.generate(sink -> queue.dequeue(FOR_EVER).ifPresentOrElse(sink::next, sink::complete)));
	}

	/**
	 * Reads the records of a TFRecord file, which is taken as compressed if its name ends
	 * in {@code .gz}.
	 */
	public static Flux<byte[]> tfRecords(TfContext context, Path file) {
		return Mono.fromSupplier(() -> ManagedContext.of(context).tfRecords(file))
			.subscribeOn(Schedulers.boundedElastic())
			.flatMapMany(TfOperators::from)
			.map(record -> record.single().toByteStrings()[0]);
	}

	/**
	 * Adds each element to a queue, waiting for room, and completes when all are in. The
	 * queue stays open. Use it with {@link Flux#as}.
	 */
	public static Function<Flux<Tensors>, Mono<Void>> into(TfQueue queue) {
		return errorLast(elements -> elements.concatMap(element -> onThreadsOf(queue, Flux.generate(sink -> {
			queue.enqueue(element, FOR_EVER);
			sink.complete();
		})))).andThen(Flux::then);
	}

	private static <I, O> Function<Flux<I>, Flux<O>> operator(GraphFunction function, StreamCodec<I, O> codec) {
		CallTarget target = CallTarget.of(function);
		return elements -> ReactiveCalls.stream(elements, target, CallOptions.streamed(), version -> codec);
	}

	/** Unlike {@link Flux#fromStream}, it computes an element only on request. */
	private static <T> Flux<T> iterate(Callable<Stream<T>> open) {
		return Flux.generate(() -> {
			Stream<T> stream = open.call();
			return Map.entry(stream, stream.iterator());
		}, (state, sink) -> {
			if (state.getValue().hasNext()) {
				sink.next(state.getValue().next());
			}
			else {
				sink.complete();
			}
			return state;
		}, state -> state.getKey().close());
	}

	/**
	 * Runs a source on the threads of its queue's or dataset's context. Cancelling
	 * interrupts the thread to end a wait inside TensorFlow, and that is no error.
	 */
	private static Flux<Tensors> onThreadsOf(Object owned, Flux<Tensors> blocking) {
		return blocking
			.onErrorResume(failure -> failure instanceof TfException && Thread.currentThread().isInterrupted(),
					failure -> Mono.empty())
			.subscribeOn(ReactiveCalls.streamThreads(threadsOf(owned)));
	}

	private static ContextThreads threadsOf(Object owned) {
		ManagedContext context = (owned instanceof ContextOwned ours) ? ours.context() : null;
		return (context != null) ? context.threads() : ContextThreads.withoutContext();
	}

	/** Delays an error, since Reactor's buffering operators would drop what they hold. */
	private static Function<Flux<Tensors>, Flux<Tensors>> errorLast(UnaryOperator<Flux<Tensors>> operator) {
		return source -> Flux.defer(() -> {
			AtomicReference<Throwable> error = new AtomicReference<>();
			return operator.apply(source.doOnError(error::set).onErrorComplete())
				.concatWith(Mono
					.defer(() -> Optional.ofNullable(error.get()).map(Mono::<Tensors>error).orElse(Mono.empty())));
		});
	}

	private static void requirePositive(int count) {
		if (count < 1) {
			throw new ConfigurationException("A size or stride is " + count + ".", "Give at least 1.");
		}
	}

}
