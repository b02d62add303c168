package io.tensorflux.monitoring.internal;

import java.util.List;
import java.util.function.Consumer;

import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;

/** Shows a watcher the calls of one model only. */
record ModelInterceptor(String model, CallInterceptor watcher) implements CallInterceptor {

	@Override
	public Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs, CallOptions options) {
		return this.model.equals(function.id().model()) ? this.watcher.intercept(function, inputs, options)
				: result -> {
				};
	}

	@Override
	public boolean readsOutput(ServedFunction function, String output) {
		return this.model.equals(function.id().model()) && this.watcher.readsOutput(function, output);
	}

}
