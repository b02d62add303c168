package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Learns whether the pool runs a graph faster than the calling thread does. It does for
 * wide graphs on idle cores. A chain of ops only loses there: it changes threads, and
 * each thread has a malloc arena of its own, whose pages must be faulted in again.
 */
final class PoolTrial {

	/** The first turns of each period, in which the two take turns. */
	static final int TRIALS = 8;

	/** The trial is repeated, since the answer depends on the load. */
	static final int PERIOD = 256;

	/** The period after a rout, so that the slow turns stay out of a service's p99. */
	static final int LONG_PERIOD = 4096;

	/** The pool must clearly win, or noise would choose it. */
	private static final double MARGIN = 0.8;

	/** A win by this much ends the trial halfway. */
	private static final double ROUT = 0.6;

	/** A call that takes the pool longer could miss the timeout on one thread. */
	private final long longestNanos;

	private long lastPooledNanos;

	private int turn = -1;

	private double bestPooled;

	private double bestInline;

	PoolTrial(Duration timeout, int cores) {
		this.longestNanos = timeout.isZero() ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(timeout) / cores;
	}

	synchronized int nextTurn() {
		this.turn = (this.turn + 1) % (poolWins(ROUT) ? LONG_PERIOD : PERIOD);
		if (this.turn == 0) {
			this.bestPooled = Double.POSITIVE_INFINITY;
			this.bestInline = Double.POSITIVE_INFINITY;
		}
		return this.turn;
	}

	synchronized boolean usesPool(int turn) {
		if (this.lastPooledNanos > this.longestNanos) {
			return true;
		}
		return (turn < TRIALS) ? turn % 2 == 0 || (turn > TRIALS / 2 && poolWins(ROUT)) : poolWins(MARGIN);
	}

	synchronized void learn(int turn, boolean pooled, long nanos, long bytes) {
		double cost = (turn < TRIALS) ? nanos / (bytes + 1.0) : Double.POSITIVE_INFINITY;
		if (pooled) {
			this.lastPooledNanos = nanos;
			this.bestPooled = Math.min(this.bestPooled, cost);
		}
		else {
			this.bestInline = Math.min(this.bestInline, cost);
		}
	}

	/** Not before the calling thread has had a turn. */
	private boolean poolWins(double share) {
		return Double.isFinite(this.bestInline) && this.bestPooled < share * this.bestInline;
	}

}
