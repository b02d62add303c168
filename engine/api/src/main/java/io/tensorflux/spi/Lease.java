package io.tensorflux.spi;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;

/**
 * Holds one version of a model, or one of its functions, so that a swap does not free it.
 *
 * @param <T> the type of what is held
 * @param get what is held
 * @param release lets go of it, and is run at most once
 */
public record Lease<T>(T get, Runnable release) implements AutoCloseable {

	public Lease {
		AtomicReference<Runnable> pending = new AtomicReference<>(release);
		release = () -> pending.getAndSet(() -> {
		}).run();
	}

	/** Holds something that no swap can free, so that closing does nothing. */
	public static <T> Lease<T> permanent(T held) {
		return new Lease<>(held, () -> {
		});
	}

	/** Passes the hold on to a part of what is held. If there is none, it lets go. */
	public <P> Lease<P> map(Function<? super T, ? extends P> part) {
		try {
			return new Lease<>(part.apply(this.get), this::close);
		}
		catch (RuntimeException | Error failure) {
			close();
			throw failure;
		}
	}

	/** Holds it for one piece of work. */
	public <R> R use(Function<? super T, ? extends R> work) {
		try (this) {
return work.apply(this.get);
}
	}

	/** Closing twice is harmless. */
	@Override
	public void close() {
		this.release.run();
	}

}
