package io.tensorflux.serving.spi;

import java.time.Duration;
import java.util.function.UnaryOperator;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;

/**
 * How one call is scheduled.
 *
 * @param mode which line of the queue it waits in
 * @param deadline gives the call's deadline from the model's; zero means that there is
 * none
 * @param parentObservation the Micrometer observation that the caller is in, or null for
 * that of the calling thread
 */
public record CallOptions(Mode mode, UnaryOperator<Duration> deadline, @Nullable Object parentObservation) {

	/** For a call that somebody waits for. It is refused when the queue is full. */
	public static CallOptions single() {
		return new CallOptions(Mode.SINGLE, UnaryOperator.identity(), null);
	}

	/** For one chunk of a stream. No queue limits chunks, so the caller must do that. */
	public static CallOptions streamed() {
		return new CallOptions(Mode.STREAMED, UnaryOperator.identity(), null);
	}

	/** Returns the shorter of two time limits, of which zero means that there is none. */
	public static Duration shorter(Duration first, Duration second) {
		return (first.isZero() || (!second.isZero() && second.compareTo(first) < 0)) ? second : first;
	}

	/** Replaces the model's deadline. Zero means that the call has none. */
	public CallOptions withDeadline(Duration own) {
		return new CallOptions(this.mode, ofModel -> own, this.parentObservation);
	}

	/** Shortens the model's deadline to that, unless it is zero. */
	public CallOptions withDeadlineAtMost(Duration longest) {
		return new CallOptions(this.mode, ofModel -> shorter(ofModel, longest), this.parentObservation);
	}

	public CallOptions withParentObservation(@Nullable Object parent) {
		return new CallOptions(this.mode, this.deadline, parent);
	}

	/** The kinds of calls that the scheduler tells apart. */
	public enum Mode {

		/** A request, or a call of a typed client. */
		SINGLE,

		/** A chunk of a stream, or a poll of a topic. */
		STREAMED,

		/** A call of a {@link GraphFunction}, which never waits in a queue. */
		DIRECT

	}

}
