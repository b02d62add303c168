package io.tensorflux.protocol.internal;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.serving.spi.failure.RefusedException;
import io.tensorflux.spi.ContextThreads;

/**
 * The end of serving. New calls are refused at once, also on connections that are open.
 * Those that outlast their time fail with a reason, rather than lose their connection.
 */
public final class Drain {

	private final Set<MonoSink<?>> running = ConcurrentHashMap.newKeySet();

	private volatile @Nullable Future<?> deadline;

	private volatile boolean overdue;

	void begin(Duration time, ContextThreads threads) {
		// Failing a call runs the application's filters, which the timer must not.
		this.deadline = threads.timer()
			.schedule(() -> Schedulers.boundedElastic().schedule(this::failAll), time.toMillis(),
					TimeUnit.MILLISECONDS);
	}

	void cancel() {
		Optional.ofNullable(this.deadline).ifPresent(pending -> pending.cancel(false));
		this.deadline = null;
		this.overdue = false;
	}

	public boolean hasBegun() {
		return this.deadline != null;
	}

	public boolean isOverdue() {
		return this.overdue;
	}

	/** Starts a call unless the drain has begun, and cancels it when the time is up. */
	public <T> Mono<T> admit(Supplier<Mono<T>> call) {
		return Mono.defer(() -> hasBegun() ? Mono.error(refusal()) : Mono.firstWithSignal(call.get(), timeUp()));
	}

	/** Never has a value, and fails when the time is up. */
	public <T> Mono<T> timeUp() {
		return Mono.create(sink -> {
			this.running.add(sink);
			sink.onDispose(() -> this.running.remove(sink));
			if (this.overdue) {
				sink.error(refusal());
			}
		});
	}

	private void failAll() {
		this.overdue = true;
		this.running.forEach(sink -> sink.error(refusal()));
	}

	private static RefusedException refusal() {
		return new RefusedException(FailureKind.BUSY, "The server is shutting down.",
				"Send what has no answer to another server.");
	}

}
