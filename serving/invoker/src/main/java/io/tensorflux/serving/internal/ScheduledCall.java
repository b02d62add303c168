package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * The inputs that one caller submits together. The call ends exactly once, with whichever
 * comes first: its last answer, its deadline or its cancellation. Inputs that were
 * answered before that keep their answers.
 */
public final class ScheduledCall {

	final List<CallInput> inputs;

	/** Whether it is a part of a stream, as opposed to a single call. */
	final boolean streamed;

	/** How long the caller waits, or zero for no limit. */
	public final Duration deadline;

	private final Consumer<List<CallOutput>> callback;

	private final @Nullable CallOutput[] outputs;

	private int unanswered;

	private Clock.@Nullable Timer timer;

	private volatile boolean ended;

	/** When it was submitted, and when it was given up, by the scheduler's clock. */
	volatile long submittedAt;

	volatile long abandonedAt;

	/** The inputs that wait for a worker. Once queued, the queue's lock guards them. */
	private @Nullable PendingInputs pending;

	/** Whether it is out of the queue while an input runs. The queue's lock guards it. */
	boolean paused;

	public ScheduledCall(List<CallInput> inputs, boolean streamed, Duration deadline,
			Consumer<List<CallOutput>> callback) {
		this.inputs = inputs;
		this.streamed = streamed;
		this.deadline = deadline;
		this.callback = callback;
		this.outputs = new CallOutput[inputs.size()];
		this.unanswered = inputs.size();
	}

	void arrange(BatchOptions options, boolean keepOrder) {
		this.pending = new PendingInputs(this, options, keepOrder);
	}

	PendingInputs pending() {
		return Objects.requireNonNull(this.pending);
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

	/**
	 * Returns true if that ended the call. The caller must then arrange for
	 * {@link #report}.
	 */
	synchronized boolean answer(int index, CallOutput output) {
		if (this.ended || this.outputs[index] != null) {
			return false;
		}
		this.outputs[index] = output;
		this.ended = --this.unanswered == 0;
		return this.ended;
	}

	/** Fails the inputs that have no answer yet, and returns as {@link #answer} does. */
	synchronized boolean abandon(Throwable reason, long now) {
		if (this.ended) {
			return false;
		}
		for (int i = 0; i < this.outputs.length; i++) {
			if (this.outputs[i] == null) {
				this.outputs[i] = CallOutput.failed(this.inputs.get(i), reason);
			}
		}
		this.abandonedAt = now;
		this.ended = true;
		return true;
	}

	/** Tells the caller how the call ended. This runs users' code. */
	void report() {
		synchronized (this) {
			if (this.timer != null) {
				this.timer.cancel();
			}
		}
		this.callback.accept(Arrays.asList(this.outputs));
	}

}
