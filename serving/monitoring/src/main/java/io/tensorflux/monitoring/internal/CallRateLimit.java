package io.tensorflux.monitoring.internal;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Limits how many calls are sketched. At a higher rate the window would slide many times
 * between two looks at it, so the work would slow the server and tell nobody more.
 */
final class CallRateLimit {

	static final int CALLS_A_SECOND = 2000;

	/** After a quiet spell, this many calls may come at once. */
	static final int BURST = 20_000;

	private static final long NANOS_A_CALL = 1_000_000_000 / CALLS_A_SECOND;

	/** Each call moves this time forward. Calls are refused while it lies ahead. */
	private final AtomicLong spentUntil;

	CallRateLimit(long now) {
		this.spentUntil = new AtomicLong(now - BURST * NANOS_A_CALL);
	}

	/** Counts a call if one more is allowed now. Any thread may ask. */
	boolean take(long now) {
		if (this.spentUntil.get() - now >= 0) {
			return false;
		}
		this.spentUntil.updateAndGet(until -> now + Math.max(until - now, -BURST * NANOS_A_CALL) + NANOS_A_CALL);
		return true;
	}

}
