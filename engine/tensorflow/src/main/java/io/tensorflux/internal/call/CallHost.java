package io.tensorflux.internal.call;

import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import io.tensorflux.spi.ManagedContext;

/** What a call holds open while it runs. */
public interface CallHost {

	ManagedContext owner();

	/** Throws if it is closed. Otherwise pair it with {@link #exit()}. */
	void enter();

	void exit();

	/** Runs work between {@link #enter()} and {@link #exit()}. */
	default <T extends @Nullable Object> T use(Supplier<T> work) {
		enter();
		try {
			return work.get();
		}
		finally {
			exit();
		}
	}

}
