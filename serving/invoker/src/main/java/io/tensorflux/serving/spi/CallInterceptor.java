package io.tensorflux.serving.spi;

import java.util.List;
import java.util.function.Consumer;

import io.tensorflux.serving.spi.batch.CallInput;

/**
 * Sees the calls of every front end. In Spring, each bean of this type is added to the
 * {@link Invoker}, and direct calls of a served model's functions then pass it too.
 */
@FunctionalInterface
public interface CallInterceptor {

	/**
	 * Hears of a call before it is queued, perhaps on an event loop, and may throw to
	 * refuse it.
	 * @return what hears how the call ended: once, before the caller does, and never on a
	 * worker
	 */
	Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs, CallOptions options);

}
