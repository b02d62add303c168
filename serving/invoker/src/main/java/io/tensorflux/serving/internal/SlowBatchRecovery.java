package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * Answers the inputs of a batch that was stopped for being slow. Usually a few rows are
 * to blame, so the quick ones must be found without waiting for each slow one.
 * <p>
 * The inputs take turns alone, each with a short slice of time that doubles whenever it
 * was not enough. Once half of the limit has been lost on stopped turns, those that are
 * left get their full time, one after another. When one of them times out, the rest fail
 * with it. So however many rows are slow, a batch loses at most about twice the limit.
 */
record SlowBatchRecovery(BatchRunner runner, Clock clock, Duration limit) {

	private static final int FIRST_SLICES_IN_LIMIT = 64;

	private static final Duration SHORTEST_SLICE = Duration.ofMillis(2);

	void run(List<BatchItem> items) {
		Duration firstSlice = Collections.max(List.of(SHORTEST_SLICE, this.limit.dividedBy(FIRST_SLICES_IN_LIMIT)));
		Deque<Turn> turns = new ArrayDeque<>();
		items.forEach(item -> turns.add(new Turn(item, firstSlice)));
		Duration timeToLose = this.limit.dividedBy(2);
		while (turns.size() > 1 && !timeToLose.isNegative()) {
			Turn turn = turns.remove();
			long start = this.clock.nanoTime();
			Throwable failure = this.runner.tryAlone(turn.item(), turn.slice());
			if (!isTimeout(failure)) {
				this.runner.fail(turn.item(), failure);
			}
			else if (Duration.ofNanos(this.clock.nanoTime() - start).compareTo(this.limit) >= 0) {
				// Its graph could not be stopped, so it has had its full time already.
				this.runner.fail(turn.item(), failure);
				timeToLose = timeToLose.minus(this.limit);
			}
			else {
				turns.add(new Turn(turn.item(), turn.slice().multipliedBy(2)));
				timeToLose = timeToLose.minus(turn.slice());
			}
		}
		Throwable timeout = null;
		for (Turn turn : turns) {
			Throwable failure = (timeout != null) ? timeout : this.runner.tryAlone(turn.item(), Duration.ZERO);
			timeout = (turn.item().isAwaited() && isTimeout(failure)) ? failure : timeout;
			this.runner.fail(turn.item(), failure);
		}
	}

	private static boolean isTimeout(@Nullable Throwable failure) {
		return failure instanceof TfException known && known.code() == StatusCode.DEADLINE_EXCEEDED;
	}

	private record Turn(BatchItem item, Duration slice) {
	}

}
