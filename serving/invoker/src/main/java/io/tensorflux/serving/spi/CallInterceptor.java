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

	/** Tells whether it must see this output even of calls that do not ask for it. */
	default boolean readsOutput(ServedFunction function, String output) {
		return true;
	}

	/** Returns an interceptor like the given one, which reads no outputs. */
	static CallInterceptor ignoringOutputs(CallInterceptor interceptor) {
		return new CallInterceptor() {

			@Override
			public Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs,
					CallOptions options) {
				return interceptor.intercept(function, inputs, options);
			}

			@Override
			public boolean readsOutput(ServedFunction function, String output) {
				return false;
			}

		};
	}

}
