package io.tensorflux.internal.capi;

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

	/** The pool must clearly win, or noise would choose it. */
	private static final double MARGIN = 0.8;

	private int turn = -1;

	private double bestPooled;

	private double bestInline;

	synchronized int nextTurn() {
		this.turn = (this.turn + 1) % PERIOD;
		if (this.turn == 0) {
			this.bestPooled = Double.POSITIVE_INFINITY;
			this.bestInline = Double.POSITIVE_INFINITY;
		}
		return this.turn;
	}

	synchronized boolean usesPool(int turn) {
		return (turn < TRIALS) ? turn % 2 == 0 : this.bestPooled < MARGIN * this.bestInline;
	}

	synchronized void learn(int turn, double cost) {
		if (turn < TRIALS && usesPool(turn)) {
			this.bestPooled = Math.min(this.bestPooled, cost);
		}
		else if (turn < TRIALS) {
			this.bestInline = Math.min(this.bestInline, cost);
		}
	}

}
