package io.tensorflux.monitoring.internal.drift;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Limits how many calls are sketched. At a higher rate the window would slide many times
 * between two looks at it, so the work would slow the server and tell nobody more.
 */
final class CallBudget {

	static final int CALLS_A_SECOND = 2000;

	/** This many may come at once after a quiet spell. */
	static final int BURST = 20_000;

	private static final long NANOS_A_CALL = 1_000_000_000 / CALLS_A_SECOND;

	/** The time up to which the budget is spent. */
	private final AtomicLong spentUntil;

	CallBudget(long now) {
		this.spentUntil = new AtomicLong(now - BURST * NANOS_A_CALL);
	}

	/**
	 * Takes one call from the budget, if it has one at that time. Any thread may do this.
	 */
	boolean take(long now) {
		if (this.spentUntil.get() - now >= 0) {
			return false;
		}
		this.spentUntil.updateAndGet(until -> now + Math.max(until - now, -BURST * NANOS_A_CALL) + NANOS_A_CALL);
		return true;
	}

}
