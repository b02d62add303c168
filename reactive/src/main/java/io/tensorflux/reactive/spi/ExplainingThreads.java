package io.tensorflux.reactive.spi;

import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.LongFunction;

import reactor.core.publisher.Mono;

import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.serving.spi.failure.RefusedException;
import io.tensorflux.spi.ContextThreads;

/**
 * Runs explanations for callers that may not block. They have threads of their own, so
 * that no number of them can take those of streams and requests.
 */
public interface ExplainingThreads {

	int MAX_RUNNING = 64;

	int MAX_WAITING = 1024;

	/**
	 * Does the work on subscription, and tells it when that was, by
	 * {@link System#nanoTime()}. Cancelling interrupts it. The result is signalled on a
	 * thread that may be blocked, unless it is refused at once.
	 */
	static <T> Mono<T> run(ContextThreads threads, LongFunction<T> work) {
		return Mono.<Mono<T>>create(sink -> {
			long start = System.nanoTime();
			try {
				Future<?> task = threads.pool("explain", MAX_RUNNING, MAX_WAITING).submit(() -> {
					// As a value, a failure after a cancellation is dropped without a
					// log.
					try {
						sink.success(Mono.just(work.apply(start)));
					}
					catch (RuntimeException | Error failure) {
						sink.success(Mono.error(failure));
					}
				});
				sink.onCancel(() -> task.cancel(true));
			}
			catch (RejectedExecutionException full) {
				sink.error(new RefusedException(FailureKind.BUSY,
						"Too many explanations are waiting, or the context has closed.", "Try again later."));
			}
		}).flatMap(result -> result.subscribeOn(ReactiveCalls.streamThreads(threads)));
	}

}
