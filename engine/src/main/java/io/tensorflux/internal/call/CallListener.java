package io.tensorflux.internal.call;

import org.jspecify.annotations.Nullable;

/** Hears of every finished call, on the caller's thread. It must be quick. */
@FunctionalInterface
public interface CallListener {

	void called(Origin origin, long nanos, @Nullable Throwable failure);

}
