package io.tensorflux.serving.internal;

import java.util.List;
import java.util.function.Consumer;

import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.ManagedFunction;

/**
 * Reports each call to the listeners of the context, which keep the meters and
 * observations. The engine reports direct calls to the same listeners.
 */
record ListenerInterceptor(CallListener listener) implements CallInterceptor {

	@Override
	public Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs, CallOptions options) {
		CallListener.Call call = this.listener.started(function.id(), options.parentObservation());
		long start = System.nanoTime();
		return result -> {
			long rows = 0;
			Throwable firstError = null;
			for (CallOutput output : result.outputs()) {
				rows += (output.error() == null) ? output.input().countedRows() : 0;
				firstError = (firstError != null) ? firstError : output.error();
			}
			if (rows > 0 && call != CallListener.Call.UNHEARD && function.function() instanceof ManagedFunction managed
					&& !managed.vocabularies().isEmpty()) {
				result.outputs()
					.stream()
					.filter(output -> output.error() == null)
					.forEach(output -> managed.reportUnknownValues(output.input().tensors()));
			}
			((ScheduledFunction) function).counters.callEnded(rows, firstError == null, System.nanoTime() - start);
			call.ended(rows, firstError);
		};
	}

}
