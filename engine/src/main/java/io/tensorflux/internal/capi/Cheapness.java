package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/** Learns up to what size of input a call stays within a time. */
final class Cheapness {

	/**
	 * Slow calls in a row after which a size no longer counts as cheap. One alone may be
	 * a busy machine.
	 */
	private static final int PATIENCE = 8;

	private final long limitNanos;

	private final AtomicInteger slowCalls = new AtomicInteger();

	private volatile long cheapBytes = -1;

	Cheapness(Duration limit) {
		this.limitNanos = limit.toNanos();
	}

	boolean isCheap(long bytes) {
		return bytes <= this.cheapBytes;
	}

	void learn(long bytes, long nanos) {
		boolean quick = nanos <= this.limitNanos;
		if (quick && !isCheap(bytes)) {
			this.cheapBytes = bytes;
		}
		else if (quick && this.slowCalls.get() > 0) {
			this.slowCalls.set(0);
		}
		else if (!quick && isCheap(bytes) && this.slowCalls.incrementAndGet() >= PATIENCE) {
			this.slowCalls.set(0);
			this.cheapBytes = bytes / 2 - 1;
		}
	}

}
