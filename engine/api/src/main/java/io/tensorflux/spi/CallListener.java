package io.tensorflux.spi;

import org.jspecify.annotations.Nullable;

/** Is told what a context's functions do. Each method must be quick. */
public interface CallListener {

	/**
	 * A user's call, or one batch of a stream, begins.
	 * @param parent the observation that the caller is in, or null for the thread's
	 */
	default Call started(FunctionId id, @Nullable Object parent) {
		return Call.UNHEARD;
	}

	/** The scheduler runs the function on that many rows. */
	default void batched(FunctionId id, int rows) {
	}

	/** That many rows have joined the function's queue, or left it if negative. */
	default void queued(FunctionId id, long rows) {
	}

	/** A worker has taken up a call that waited that long. */
	default void waited(FunctionId id, long nanos) {
	}

	/** An answered input had that many values outside its vocabulary, perhaps none. */
	default void unknownValues(FunctionId id, String input, long count) {
	}

	/** A stream now keeps a state for that many keys, which is none once it has ended. */
	default void keysKept(FunctionId id, Object stream, long keys) {
	}

	/**
	 * A key has lost its state, because of {@code size}, {@code idle} or {@code swap}.
	 */
	default void keyEvicted(FunctionId id, String cause) {
	}

	/** A function has been traced. */
	default void traced(FunctionId id) {
	}

	/**
	 * A call that a faster graph answered has been repeated on the saved graph. If they
	 * did not agree, the faster graph is retired.
	 */
	default void audited(FunctionId id, boolean agreed) {
	}

	/** A repository has tried to admit a version. */
	default void loaded(String model, long nanos, boolean admitted) {
	}

	/** A version will answer no more calls. */
	default void retired(String model, long version) {
	}

	/** A call that has begun. It ends once, on any thread. */
	@FunctionalInterface
	interface Call {

		Call UNHEARD = (rows, failure) -> {
		};

		void ended(long rows, @Nullable Throwable failure);

	}

}
