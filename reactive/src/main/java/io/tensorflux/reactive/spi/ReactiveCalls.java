package io.tensorflux.reactive.spi;

import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

import io.tensorflux.reactive.internal.InvokingSubscriber;
import io.tensorflux.reactive.internal.StateClaim;
import io.tensorflux.reactive.internal.StreamExecutor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invocation;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.ContextThreads;

/** Makes calls through the {@link Invoker} as a Mono, or for each element of a Flux. */
public interface ReactiveCalls {

	/** Where Micrometer keeps the current observation in a Reactor context. */
	String OBSERVATION = "micrometer.observation";

	/** The key in a Reactor context that lets streams share a model's state. */
	String SHARED_STATE = "tensorflux.shared-state";

	/**
	 * Returns a context's threads for streams, which may block. Cancelling interrupts
	 * them. Reactor's elastic threads would not do, since they queue a stream's next step
	 * behind a task that blocks.
	 */
	static Scheduler streamThreads(ContextThreads threads) {
		return Schedulers.fromExecutorService(new StreamExecutor(threads), "tensorflux-stream");
	}

	/**
	 * Decodes and queues a call on subscription. Cancelling cancels the call. The result
	 * is signalled on a thread that may be blocked, unless the call is refused at once.
	 */
	static Mono<CallResult> call(Invoker invoker, CallTarget target, CallOptions options,
			Function<LeasedVersion, List<CallInput>> decoder) {
		return Mono.create(sink -> {
			Invocation invocation = invoker.prepare(target, observed(options, sink.contextView()), decoder);
			sink.onCancel(invocation::cancel);
			invocation.start(sink::success);
		});
	}

	/**
	 * Emits a result for each element, in order. The elements are sent in chunks, and
	 * each chunk asks for the codec of the version that will answer it. The stream fails
	 * if another one uses the same state, unless its context has {@link #SHARED_STATE}.
	 */
	static <I, O> Flux<O> stream(Flux<I> elements, CallTarget target, CallOptions options,
			Function<ServedFunction, StreamCodec<I, O>> codecs) {
		return Flux.deferContextual(context -> {
			if (context.hasKey(SHARED_STATE)) {
				return sharingStream(elements, target, options, codecs);
			}
			StateClaim claim = new StateClaim();
			claim.findGroup(elements);
			return sharingStream(elements.doOnSubscribe(claim::findGroup), target, options, function -> {
				claim.take(function);
				return codecs.apply(function);
			}).doOnTerminate(claim::close).doOnCancel(claim::close);
		});
	}

	/** As {@link #stream}, for one that is meant to share its model's state. */
	static <I, O> Flux<O> sharingStream(Flux<I> elements, CallTarget target, CallOptions options,
			Function<ServedFunction, StreamCodec<I, O>> codecs) {
		return Flux.deferContextual(context -> {
			Invoker invoker = target.invoker();
			return Flux.<O>from(subscriber -> elements.subscribe(new InvokingSubscriber<I, O>(
					Operators.toCoreSubscriber(subscriber), invoker, target, observed(options, context), codecs)));
		});
	}

	private static CallOptions observed(CallOptions options, ContextView context) {
		return options.withParentObservation(context.getOrDefault(OBSERVATION, null));
	}

	/**
	 * Converts a stream's elements for one version of a function.
	 *
	 * @param toInput makes an element's input; what it throws is that element's error
	 * @param toResult makes what is emitted; what it throws ends the stream
	 */
	record StreamCodec<I, O>(Function<? super I, CallInput> toInput,
			BiFunction<? super I, CallOutput, ? extends O> toResult) {
	}

}
