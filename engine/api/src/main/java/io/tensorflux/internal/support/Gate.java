package io.tensorflux.internal.support;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Counts the users of something native, and frees it exactly once: when it is closed and
 * the last user has left, on that user's thread.
 */
public final class Gate {

	private static final int CLOSED = Integer.MIN_VALUE;

	/**
	 * How long to wait for cancelled calls. One that is inside a long op frees the
	 * resource itself, later.
	 */
	private static final Duration GRACE = Duration.ofSeconds(5);

	/** The number of users, with the sign bit set once closed. */
	private final AtomicInteger state = new AtomicInteger();

	private final CountDownLatch freed = new CountDownLatch(1);

	private final Runnable free;

	public Gate(Runnable free) {
		this.free = free;
	}

	/** Counts a new user, unless the gate is closed. Pair it with {@link #exit()}. */
	public boolean enter() {
		return this.state.getAndUpdate(users -> (users >= 0) ? users + 1 : users) >= 0;
	}

	public void exit() {
		if (this.state.decrementAndGet() == CLOSED) {
			free();
		}
	}

	/** Tells whether it has no user at this moment. */
	public boolean isIdle() {
		return (this.state.get() & ~CLOSED) == 0;
	}

	/** Refuses new users, without waiting for the present ones. */
	public void close() {
		if (this.state.getAndUpdate(users -> users | CLOSED) == 0) {
			free();
		}
	}

	/** Closes, waits up to the limit, and then cancels the users that are left. */
	public void close(Duration limit, Runnable cancel) {
		close();
		if (!awaitFreed(limit)) {
			whileAlive(cancel);
			awaitFreed(GRACE);
		}
	}

	/** Runs the action, closed or not, unless the resource is already freed. */
	public void whileAlive(Runnable action) {
		if (this.state.getAndUpdate(users -> (users != CLOSED) ? users + 1 : users) != CLOSED) {
			try {
				action.run();
			}
			finally {
				exit();
			}
		}
	}

	private boolean awaitFreed(Duration limit) {
		try {
			return this.freed.await(limit.toNanos(), TimeUnit.NANOSECONDS);
		}
		catch (InterruptedException interrupted) {
			Thread.currentThread().interrupt();
			return false;
		}
	}

	private void free() {
		try {
			this.free.run();
		}
		finally {
			this.freed.countDown();
		}
	}

}
