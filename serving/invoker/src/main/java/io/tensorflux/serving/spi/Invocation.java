package io.tensorflux.serving.spi;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

import io.tensorflux.serving.internal.scheduling.ScheduledCall;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * One call that has been decoded and holds its version. It can be started or awaited
 * once.
 */
public final class Invocation {

	private static final System.Logger LOG = System.getLogger(Invoker.class.getName());

	private final ServedFunction function;

	private final CallOptions options;

	private final Runnable releaseVersion;

	private final ScheduledCall call;

	private final boolean hasDeadline;

	/** What each interceptor wants to hear at the end, in their order. */
	private final List<Consumer<CallResult>> endListeners = new ArrayList<>(1);

	private final CompletableFuture<CallResult> result = new CompletableFuture<>();

	Invocation(ServedFunction function, List<CallInput> inputs, CallOptions options, Runnable releaseVersion,
			List<CallInterceptor> interceptors) {
		Duration deadline = options.deadline().apply(function.options().deadline());
		this.function = function;
		this.options = options;
		this.releaseVersion = releaseVersion;
		this.hasDeadline = !deadline.isZero();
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

	/**
	 * Queues the call, and never blocks. The callback runs exactly once: on this thread
	 * if the call is refused, and otherwise on one that it may block.
	 */
	@SuppressWarnings("FutureReturnValueIgnored")
	public void start(Consumer<CallResult> callback) {
		this.result.thenAccept(ended -> tell(callback, ended));
		this.function.queue.submit(this.call);
	}

	/** Blocks until the call has ended. An interrupt cancels it, and stays set. */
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

	/**
	 * Tells whether {@link #await} would skip the queue. It does when a worker has
	 * nothing to offer: there is no deadline to keep, nobody to share a batch with, and
	 * no other chunk that could run meanwhile.
	 */
	public boolean runsOnCallingThread() {
		return !this.hasDeadline && switch (this.options.mode()) {
			case SINGLE -> !this.function.options().mergeCallers();
			case STREAMED -> !this.function.isStateless();
			case DIRECT -> true;
		};
	}

	/**
	 * Ends the call with {@code CANCELLED}, unless it has ended. Waiting work is dropped,
	 * and a loop or wait that runs for it alone is stopped. Any thread may do this.
	 */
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
