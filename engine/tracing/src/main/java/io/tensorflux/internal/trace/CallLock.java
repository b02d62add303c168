package io.tensorflux.internal.trace;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.capi.Deadline;

/**
 * A read-write lock that a whole call must hold because of one op in it. Waiting for it
 * ends with the call's deadline.
 */
public final class CallLock {

	private static final AtomicLong NEXT_ORDER = new AtomicLong();

	private static final int POLL_MILLIS = 5;

	/** Locks are taken in this order, so that two calls cannot deadlock on them. */
	final long order = NEXT_ORDER.incrementAndGet();

	final boolean heldWhileWaiting;

	private final ReadWriteLock lock = new ReentrantReadWriteLock();

	/**
	 * Counts the callers that wait to hold it alone. Each short wait loses its place in
	 * the lock's own queue, so sharers wait while this is above zero.
	 */
	private final AtomicInteger waitingAlone = new AtomicInteger();

	/** Calls that may wait for a queue skip the lock, unless it is held while waiting. */
	public CallLock(boolean heldWhileWaiting) {
		this.heldWhileWaiting = heldWhileWaiting;
	}

	public <T extends @Nullable Object> T hold(boolean exclusively, Deadline deadline, Supplier<T> work) {
		Lock side = exclusively ? this.lock.writeLock() : this.lock.readLock();
		this.waitingAlone.addAndGet(exclusively ? 1 : 0);
		try {
			deadline.await(() -> {
				if (!exclusively && this.waitingAlone.get() > 0) {
					Thread.sleep(1);
					return false;
				}
				return side.tryLock(POLL_MILLIS, TimeUnit.MILLISECONDS);
			});
		}
		finally {
			this.waitingAlone.addAndGet(exclusively ? -1 : 0);
		}
		try {
			return work.get();
		}
		finally {
			side.unlock();
		}
	}

	/** A lock, and whether a call needs to hold it alone. */
	public record Claim(CallLock lock, boolean exclusive) {

		/** Runs work under all the claims. */
		public static <T> T holdAll(List<Claim> claims, Deadline deadline, Supplier<T> work) {
			return claims.isEmpty() ? work.get() : claims.get(0).lock.hold(claims.get(0).exclusive, deadline,
					() -> holdAll(claims.subList(1, claims.size()), deadline, work));
		}
	}

}
