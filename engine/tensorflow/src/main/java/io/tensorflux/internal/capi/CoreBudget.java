package io.tensorflux.internal.capi;

import org.jspecify.annotations.Nullable;

/**
 * Counts the heavy calls of all back ends, so that a call spreads over a pool only while
 * there are cores to spare. Once callers fill the cores, each does better on its own
 * thread, because a pool's threads would only take turns with them.
 */
public final class CoreBudget {

	private final int cores;

	private int calls;

	/** Whether the last call to start found no cores to spare. */
	private boolean wasCrowded;

	/** The one pool whose threads are at work, with the number of calls that share it. */
	private @Nullable Object busyPool;

	private int callsOnBusyPool;

	CoreBudget(int cores) {
		this.cores = cores;
	}

	/**
	 * Counts a call until {@link #exit}, and tells whether it may use that pool. It may
	 * if each running call can have two cores, and no other pool is at work. The call
	 * before must have found that too, since busy callers leave short gaps by chance.
	 * @param pool any object that stands for the pool
	 */
	public synchronized boolean enter(Object pool) {
		this.calls++;
		boolean isCrowded = 2 * this.calls > this.cores;
		boolean expectsCrowd = isCrowded || this.wasCrowded;
		this.wasCrowded = isCrowded;
		if (expectsCrowd || (this.busyPool != null && !this.busyPool.equals(pool))) {
			return false;
		}
		this.busyPool = pool;
		this.callsOnBusyPool++;
		return true;
	}

	/** Ends a call. It is given what {@link #enter} returned. */
	public synchronized void exit(boolean mayUsePool) {
		this.calls--;
		if (mayUsePool && --this.callsOnBusyPool == 0) {
			this.busyPool = null;
		}
	}

}
