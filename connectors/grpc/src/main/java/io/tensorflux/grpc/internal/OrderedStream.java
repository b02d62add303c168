package io.tensorflux.grpc.internal;

import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import org.reactivestreams.Subscription;
import reactor.core.Disposable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.serving.spi.failure.RefusedException;

/**
 * Answers a stream's requests in their order. It reads one more only for each reply that
 * the client has room for, so a client that does not read holds a fixed number of them.
 *
 * @param <Q> the requests
 * @param <R> the replies
 */
final class OrderedStream<Q, R> implements StreamObserver<Q> {

	/** Enough for small requests to share batches. */
	private static final int WINDOW = 32;

	private final Sinks.Many<Q> requests = Sinks.many().unicast().onBackpressureBuffer();

	private final Disposable replies;

	/** The stream takes one of the places for as long as it is open. */
	OrderedStream(ServerCallStreamObserver<R> call, Semaphore places, Function<Q, Mono<R>> answer) {
		Sender sender = new Sender(call);
		this.replies = sender;
		call.disableAutoRequest();
		call.setOnCancelHandler(sender::dispose);
		call.setOnReadyHandler(sender::askIfReady);
		Flux.using(() -> take(places),
				taken -> this.requests.asFlux()
					.doOnRequest(count -> call.request((int) count))
					.flatMapSequential(answer, WINDOW, 1),
				Semaphore::release)
			.subscribe(sender);
	}

	@Override
	public void onNext(Q request) {
		// Emitting fails only after the stream has ended, when no request matters.
		this.requests.tryEmitNext(request);
	}

	@Override
	public void onError(Throwable clientLeft) {
		this.replies.dispose();
	}

	@Override
	public void onCompleted() {
		this.requests.tryEmitComplete();
	}

	private static Semaphore take(Semaphore places) {
		if (!places.tryAcquire()) {
			throw new RefusedException(FailureKind.BUSY, "As many streams are open as are allowed.",
					"Try again later, or raise tensorflux.web.max-streams.");
		}
		return places;
	}

	private final class Sender extends BaseSubscriber<R> {

		private final ServerCallStreamObserver<R> call;

		private final AtomicBoolean asked = new AtomicBoolean();

		Sender(ServerCallStreamObserver<R> call) {
			this.call = call;
		}

		void askIfReady() {
			if (this.call.isReady() && this.asked.compareAndSet(false, true)) {
				request(1);
			}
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

}
