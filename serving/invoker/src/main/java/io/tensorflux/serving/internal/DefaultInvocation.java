package io.tensorflux.serving.internal;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.Invocation;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/** Passes one call through the interceptors, into its queue, and back to its caller. */
final class DefaultInvocation implements Invocation {

	private static final System.Logger LOG = System.getLogger(Invoker.class.getName());

	private final ScheduledFunction function;

	private final CallOptions.Mode mode;

	private final Runnable releaseVersion;

	private final ScheduledCall call;

	/** What each interceptor wants to hear at the end, in their order. */
	private final List<Consumer<CallResult>> endListeners = new ArrayList<>(1);

	private final CompletableFuture<CallResult> result = new CompletableFuture<>();

	DefaultInvocation(ScheduledFunction function, List<CallInput> inputs, CallOptions options, Runnable releaseVersion,
			List<CallInterceptor> interceptors) {
		Duration deadline = options.deadline().apply(function.options().deadline());
		this.function = function;
		this.mode = options.mode();
		this.releaseVersion = releaseVersion;

		this.call = new ScheduledCall(inputs, options.mode() == CallOptions.Mode.STREAMED, deadline, this::end);
		try {
			for (CallInterceptor interceptor : interceptors) {
				this.endListeners.add(interceptor.intercept(function, inputs, options));
			}
		}
		catch (RuntimeException | Error refusal) {
			refuse(refusal);
		}
	}

	@Override
	@SuppressWarnings("FutureReturnValueIgnored")
	public void start(Consumer<CallResult> callback) {
		this.result.thenAccept(ended -> tell(callback, ended));
		this.function.queue.submit(this.call);
	}

	@Override
	public CallResult await() {
		if (runsOnCallingThread()) {
			this.function.queue.runHere(this.call);
		}
		else {
			this.function.queue.submit(this.call);
		}
		try {
			return this.result.get();
		}
		catch (InterruptedException interrupted) {
			cancel();
			Thread.currentThread().interrupt();
			return this.result.join();
		}
		catch (ExecutionException impossible) {
			throw new IllegalStateException(impossible);
		}
	}

	@Override
	public boolean runsOnCallingThread() {
		return this.call.deadline.isZero() && switch (this.mode) {
			case SINGLE -> !this.function.options().mergeCallers();
			case STREAMED -> !this.function.isStateless();
			case DIRECT -> true;
		};
	}

	@Override
	public void cancel() {
		this.function.queue.cancel(this.call);
	}

	void refuse(Throwable reason) {
		this.function.queue.refuse(this.call, reason);
	}

	private void end(List<CallOutput> outputs) {
		CallResult ended = new CallResult(this.function, outputs);
		for (int i = this.endListeners.size() - 1; i >= 0; i--) {
			tell(this.endListeners.get(i), ended);
		}
		this.releaseVersion.run();
		this.result.complete(ended);
	}

	/** One listener that throws must not cost the caller its answer. */
	private static void tell(Consumer<CallResult> listener, CallResult ended) {
		try {
			listener.accept(ended);
		}
		catch (RuntimeException | Error broken) {
			LOG.log(Level.ERROR, "Handling the end of a call failed", broken);
		}
	}

}
