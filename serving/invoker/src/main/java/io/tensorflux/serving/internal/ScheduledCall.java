package io.tensorflux.serving.internal;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.Invocation;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * The inputs that one caller submits together, on their way through the interceptors,
 * into the queue and back. The call ends exactly once, with whichever comes first: its
 * last answer, its deadline or its cancellation. Inputs that were answered before that
 * keep their answers.
 */
final class ScheduledCall implements Invocation {

	private static final System.Logger LOG = System.getLogger(Invoker.class.getName());

	final List<CallInput> inputs;

	/** How long the caller waits, or zero for no limit. */
	final Duration deadline;

	/** Once the call is queued, the queue's lock guards these. */
	final PendingInputs pending;

	/** Whether it is out of the queue while an input runs. The queue's lock guards it. */
	boolean heldBack;

	/** When it was submitted, and when it was given up, by the scheduler's clock. */
	volatile long submittedAt;

	volatile long abandonedAt;

	private final ScheduledFunction function;

	private final CallOptions.Mode mode;

	private final Runnable releaseVersion;

	/** What each interceptor wants to hear at the end, in their order. */
	private final List<Consumer<CallResult>> endListeners = new ArrayList<>(1);

	private final CompletableFuture<CallResult> result = new CompletableFuture<>();

	private final @Nullable CallOutput[] outputs;

	private int answered;

	private Clock.@Nullable Timer timer;

	private volatile boolean ended;

	/** A call that is empty, or that an interceptor refuses, ends at once. */
	ScheduledCall(ScheduledFunction function, List<CallInput> given, CallOptions options, Runnable releaseVersion,
			List<CallInterceptor> interceptors) {
		List<CallInput> inputs = function.complete(given, interceptors);
		this.function = function;
		this.inputs = inputs;
		this.mode = options.mode();
		this.deadline = options.deadline().apply(function.options().deadline());
		this.releaseVersion = releaseVersion;
		this.outputs = new CallOutput[inputs.size()];
		this.pending = new PendingInputs(this, function.options(), !function.isStateless());
		try {
			for (CallInterceptor interceptor : interceptors) {
				this.endListeners.add(interceptor.intercept(function, inputs, options));
			}
		}
		catch (RuntimeException | Error refusal) {
			refuse(refusal);
		}
		if (inputs.isEmpty()) {
			refuse(cancelled());
		}
	}

	@Override
	@SuppressWarnings("FutureReturnValueIgnored")
	public void start(Consumer<CallResult> callback) {
		this.result.thenAccept(outcome -> tell(callback, outcome));
		this.function.queue.submit(this);
	}

	@Override
	public CallResult await() {
		if (runsOnCallingThread()) {
			while (this.pending.count > 0 && !this.ended) {
				Batch batch = new Batch(this.function);
				this.pending.moveTo(batch);
				BatchRunner.run(this.function, batch).forEach(Runnable::run);
			}
		}
		else {
			this.function.queue.submit(this);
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
		return this.deadline.isZero() && switch (this.mode) {
			case SINGLE -> !this.function.options().mergeCallers();
			case STREAMED -> !this.function.isStateless();
			case DIRECT -> true;
		};
	}

	@Override
	public void cancel() {
		if (!this.ended) {
			abandon(cancelled());
		}
	}

	boolean isStreamed() {
		return this.mode == CallOptions.Mode.STREAMED;
	}

	boolean hasEnded() {
		return this.ended;
	}

	synchronized void setTimer(Clock.Timer deadlineTimer) {
		this.timer = deadlineTimer;
		if (this.ended) {
			deadlineTimer.cancel();
		}
	}

	/** Returns true if that ended the call, which must then be {@link #report}ed. */
	synchronized boolean answer(int index, CallOutput output) {
		if (this.ended || this.outputs[index] != null) {
			return false;
		}
		this.outputs[index] = output;
		this.ended = ++this.answered == this.outputs.length;
		return this.ended;
	}

	/** Ends a call that has not been queued, and tells its caller on this thread. */
	void refuse(Throwable reason) {
		if (failUnanswered(reason)) {
			report();
		}
	}

	/** Drops the inputs that have not started. A run sees this, and stops if it can. */
	void abandon(TfException reason) {
		if (failUnanswered(reason)) {
			this.function.queue.remove(this);
			this.function.scheduler.callbacks().execute(List.of(this::report));
		}
	}

	/** Returns false if the call had ended already. */
	private synchronized boolean failUnanswered(Throwable reason) {
		if (this.ended) {
			return false;
		}
		Arrays.setAll(this.outputs,
				i -> (this.outputs[i] != null) ? this.outputs[i] : CallOutput.failed(this.inputs.get(i), reason));
		this.abandonedAt = this.function.scheduler.clock().nanoTime();
		this.ended = true;
		return true;
	}

	/** Tells the interceptors and the caller how it ended. This runs users' code. */
	void report() {
		synchronized (this) {
			if (this.timer != null) {
				this.timer.cancel();
			}
		}
		CallResult outcome = new CallResult(this.function, Arrays.asList(this.outputs));
		for (int i = this.endListeners.size() - 1; i >= 0; i--) {
			tell(this.endListeners.get(i), outcome);
		}
		this.releaseVersion.run();
		this.result.complete(outcome);
	}

	/** One listener that throws must not cost the caller its answer. */
	private static void tell(Consumer<CallResult> listener, CallResult outcome) {
		try {
			listener.accept(outcome);
		}
		catch (RuntimeException | Error broken) {
			LOG.log(Level.ERROR, "Handling the end of a call failed", ErrorText.withoutValues(broken));
		}
	}

	static TfException cancelled() {
		return new TfException(StatusCode.CANCELLED, "The call was cancelled.", "");
	}

}
