package io.tensorflux.spi;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/**
 * Holds one version of a model, or one of its functions, so that a swap does not free it.
 *
 * @param <T> what is held
 */
public final class Lease<T> implements AutoCloseable {

	private final T held;

	private final Runnable release;

	private final AtomicBoolean closed = new AtomicBoolean();

	public Lease(T held, Runnable release) {
		this.held = held;
		this.release = release;
	}

	/** Holds something that no swap can free, so that closing does nothing. */
	public static <T> Lease<T> permanent(T held) {
		return new Lease<>(held, () -> {
		});
	}

	public T get() {
		return this.held;
	}

	/** Passes the hold on to a part of what is held. If there is none, it lets go. */
	public <P> Lease<P> map(Function<? super T, ? extends P> part) {
		try {
			return new Lease<>(part.apply(this.held), this::close);
		}
		catch (RuntimeException | Error failure) {
			close();
			throw failure;
		}
	}

	/** Holds it for one piece of work. */
	public <R> R use(Function<? super T, ? extends R> work) {
		try {
			return work.apply(this.held);
		}
		finally {
			close();
		}
	}

	/** Closing twice is harmless. */
	@Override
	public void close() {
		if (this.closed.compareAndSet(false, true)) {
			this.release.run();
		}
	}

}
