package io.tensorflux.internal.capi;

import java.lang.System.Logger.Level;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

import org.jspecify.annotations.Nullable;

import io.tensorflux.TfException;
import io.tensorflux.spi.ContextThreads;

/**
 * Stops calls that are past their {@link Deadline}. It polls, because a thread inside
 * TensorFlow cannot notice its own interrupt, and only while there is such a call.
 */
final class Watchdog {

	private static final System.Logger LOG = System.getLogger(Watchdog.class.getName());

	/** The room always wavers a little, and no call is stopped for that. */
	private static final long LEAST_GROWTH = 4 << 20;

	/** Stopping a call may block, so this is not the context's timer. */
	private final Executor thread;

	private final Set<Watch> watches = ConcurrentHashMap.newKeySet();

	private final AtomicBoolean ticking = new AtomicBoolean();

	volatile boolean cancellingAll;

	Watchdog(ContextThreads threads) {
		this.thread = threads.pool("watchdog", 1, 2);
		// The thread starts now, since under load the process may have none left to
		// start.
		this.thread.execute(this::schedule);
	}

	/**
	 * Runs a call on this thread. If it must stop, another thread runs the stop action,
	 * perhaps several times, but never after this method has returned.
	 */
	void watch(Deadline deadline, Runnable stop, Runnable call) {
		Watch watch = new Watch(deadline, stop);
		this.watches.add(watch);
		try {
			schedule();
			call.run();
		}
		catch (TfException failure) {
			throw watch.explain(failure);
		}
		finally {
			watch.close();
			this.watches.remove(watch);
		}
	}

	private void schedule() {
		if (!this.watches.isEmpty() && this.ticking.compareAndSet(false, true)) {
			try {
				this.thread.execute(this::tick);
			}
			catch (RejectedExecutionException closed) {
				LOG.log(Level.DEBUG, "A call has outlasted its context", closed);
			}
		}
	}

	private void tick() {
		try {
			LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(Deadline.POLL_MILLIS));
			long room = MemoryGuard.room();
			this.watches.forEach(watch -> watch.poll(room));
		}
		finally {
			this.ticking.set(false);
			schedule();
		}
	}

	private static final class Watch {

		private final Deadline deadline;

		private final Runnable stop;

		private @Nullable TfException reason;

		private long mostRoom = Long.MIN_VALUE;

		private long overdueTicks;

		private boolean closed;

		Watch(Deadline deadline, Runnable stop) {
			this.deadline = deadline;
			this.stop = stop;
		}

		/** Replaces TensorFlow's failure with the reason why the call was stopped. */
		synchronized TfException explain(TfException failure) {
			return (this.reason != null) ? new TfException(this.reason.code(), this.reason.problem(), this.reason.fix())
					: failure;
		}

		/**
		 * The stop is repeated at doubling intervals, since a kernel may never heed it.
		 */
		synchronized void poll(long room) {
			if (this.closed) {
				return;
			}
			this.reason = (this.reason != null) ? this.reason : reasonToStop(room);
			if (this.reason != null && Long.bitCount(++this.overdueTicks) == 1) {
				try {
					this.stop.run();
				}
				catch (TfException failure) {
					LOG.log(Level.DEBUG, "A call could not be stopped, as its model is closing", failure);
				}
			}
		}

		/**
		 * A loop can fill the memory with pieces that are too small to be refused. It can
		 * take all the headroom in a tenth of a second, so every tick looks. A process
		 * that was short of memory already, and has not grown since, keeps its calls.
		 */
		private @Nullable TfException reasonToStop(long room) {
			this.mostRoom = Math.max(this.mostRoom, room);
			if (room < 0 && room + LEAST_GROWTH < this.mostRoom) {
				return MemoryGuard.outOfMemory("So this long call was stopped.");
			}
			return this.deadline.reason();
		}

		synchronized void close() {
			this.closed = true;
		}

	}

}
