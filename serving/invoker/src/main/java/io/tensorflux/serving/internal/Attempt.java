package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.OutputSize;

/**
 * One try at answering some inputs. It tells the engine when to stop, and passes the size
 * of the outputs on to those who limit it.
 */
final class Attempt implements CallControl {

	/**
	 * When only some of a batch's callers have left, it may run this long in all. Most
	 * batches end sooner, and stopping those would waste the work for the others.
	 */
	private static final long PATIENCE_NANOS = 1_000_000_000;

	/** A run counts as stuck once it should have stopped this long ago. */
	private static final long STUCK_NANOS = 1_000_000_000;

	/** This lets a caller's own timer end its call first, with its own message. */
	private static final Duration AFTER_DEADLINE = Duration.ofMillis(100);

	private final List<BatchItem> items;

	private final ScheduledFunction function;

	private final Duration slice;

	/** When the present run began. A large input is run in several parts. */
	volatile long start;

	private OutputSize outputs = OutputSize.NONE;

	/** The slice is a time limit for this attempt alone, or zero for none. */
	Attempt(List<BatchItem> items, ScheduledFunction function, Duration slice) {
		this.items = items;
		this.function = function;
		this.slice = slice;
	}

	/**
	 * Cancelling needs a free thread in TensorFlow's pool, and a time limit does not. So
	 * the last caller's deadline is given as a limit too.
	 */
	@Override
	public Duration timeLimit() {
		Duration limit = CallOptions.shorter(this.slice, this.function.timeout);
		Duration longestDeadline = Duration.ZERO;
		for (BatchItem item : this.items) {
			Duration deadline = item.call().deadline;
			if (deadline.isZero()) {
				return limit;
			}
			longestDeadline = (deadline.compareTo(longestDeadline) > 0) ? deadline : longestDeadline;
		}
		return CallOptions.shorter(limit, longestDeadline.plus(AFTER_DEADLINE));
	}

	@Override
	public boolean isCancelled() {
		long awaited = this.items.stream().filter(BatchItem::isAwaited).count();
		return awaited == 0 || (awaited < this.items.size()
				&& this.function.scheduler.clock().nanoTime() - this.start > PATIENCE_NANOS);
	}

	@Override
	public @Nullable Set<String> wantedOutputs() {
		return this.items.get(0).input().outputs();
	}

	@Override
	public void beforeCopy(OutputSize output) {
		this.outputs = this.outputs.plus(output);
		int allRows = 0;
		for (BatchItem item : this.items) {
			allRows += item.input().countedRows();
		}
		for (BatchItem item : this.items) {
			Consumer<OutputSize> check = item.input().outputCheck();
			try {
				if (check != null && item.isAwaited()) {
					check.accept(this.outputs.share(item.input().countedRows(), allRows));
				}
			}
			catch (RuntimeException refusal) {
				// A shared batch is then divided, so that only one caller fails.
				throw (this.items.size() == 1) ? refusal : new TfException(StatusCode.RESOURCE_EXHAUSTED,
						"An answer in the batch was refused.", "", refusal);
			}
		}
		if (this.items.stream().noneMatch(BatchItem::isAwaited)) {
			throw ScheduledCall.cancelled();
		}
	}

	/** Tells whether it goes on although its callers left or its timeout passed. */
	boolean isStuck() {
		long longAgo = this.function.scheduler.clock().nanoTime() - STUCK_NANOS;
		Duration timeout = this.function.timeout;
		return (!timeout.isZero() && Duration.ofNanos(longAgo - this.start).compareTo(timeout) > 0)
				|| this.items.stream().allMatch(item -> !item.isAwaited() && longAgo - item.call().abandonedAt > 0);
	}

}
