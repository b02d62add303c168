package io.tensorflux.grpc.internal;

import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.Drain;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.serving.spi.failure.RefusedException;

/**
 * Answers a stream's requests in their order. It reads one more only for each reply that
 * the client has room for, so a client that does not read holds a fixed number of them.
 */
final class OrderedStream<R> extends BaseSubscriber<R> {

	/** This many requests are under way at once, so that small ones can share batches. */
	private static final int WINDOW = 32;

	private final ServerCallStreamObserver<R> call;

	private final AtomicBoolean asked = new AtomicBoolean();

	OrderedStream(StreamObserver<R> call) {
		this.call = (ServerCallStreamObserver<R>) call;
	}

	/** Returns the receiver of the requests, and holds a place until the end. */
	<Q> StreamObserver<Q> open(Semaphore places, Drain drain, Function<Q, Mono<R>> answer) {
		Sinks.Many<Q> requests = Sinks.many().unicast().onBackpressureBuffer();
		this.call.disableAutoRequest();
		this.call.setOnCancelHandler(this::dispose);
		this.call.setOnReadyHandler(this::askIfReady);
		Flux.using(() -> take(places),
				taken -> requests.asFlux()
					.doOnRequest(count -> this.call.request((int) count))
					.flatMapSequential(answer, WINDOW, 1),
				Semaphore::release)
			.takeUntilOther(drain.timeUp())
			.subscribe(this);
		return new StreamObserver<>() {

			@Override
			public void onNext(Q request) {
				// This fails only once the stream has ended, which is harmless.
				requests.tryEmitNext(request);
			}

			@Override
			public void onError(Throwable clientLeft) {
				dispose();
			}

			@Override
			public void onCompleted() {
				requests.tryEmitComplete();
			}

		};
	}

	private static Semaphore take(Semaphore places) {
		if (!places.tryAcquire()) {
			throw new RefusedException(FailureKind.BUSY, "As many streams are open as are allowed.",
					"Try again later, or raise tensorflux.web.max-streams.");
		}
		return places;
	}

	private void askIfReady() {
		if (this.call.isReady() && this.asked.compareAndSet(false, true)) {
			request(1);
		}
	}

	@Override
	public Context currentContext() {
		return ClientErrors.LATE_FAILURES;
	}

	@Override
	protected void hookOnSubscribe(Subscription subscription) {
		askIfReady();
	}

	@Override
	protected void hookOnNext(R reply) {
		this.call.onNext(reply);
		this.asked.set(false);
		askIfReady();
	}

	@Override
	protected void hookOnComplete() {
		this.call.onCompleted();
	}

	@Override
	protected void hookOnError(Throwable failure) {
		this.call.onError(GrpcCalls.status(failure));
	}

}
