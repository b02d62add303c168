package io.tensorflux.web.internal;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * The memory that all requests may take together. Each is charged before it allocates.
 * Streams may take only a part of it, so that they cannot have single requests refused.
 */
public final class MemoryBudget {

	/** A stream stops reading ahead when it holds this much. */
	private static final long STREAM_SHARE = 8 << 20;

	private static final long PAUSE_NANOS = 10_000_000;

	private final AtomicLong used = new AtomicLong();

	private final AtomicLong usedByStreams = new AtomicLong();

	private final long limit;

	public MemoryBudget(long limit) {
		this.limit = limit;
	}

	public long used() {
		return this.used.get();
	}

	/** What one request holds. Once it is closed, work that still charges it stops. */
	public final class Account {

		private long held;

		private boolean closed;

		private boolean stream;

		/** Marks the request as a stream, before anything is charged. */
		public synchronized void markAsStream() {
			this.stream = true;
		}

		/** Returns the most that this request could ever hold. */
		synchronized long limit() {
			return this.stream ? MemoryBudget.this.limit / 4 * 3 : MemoryBudget.this.limit;
		}

		public synchronized void charge(long bytes) {
			if (this.closed) {
				throw new TfException(StatusCode.CANCELLED, "The client has gone.", "");
			}
			long limit = limit();
			if (this.held + bytes > limit) {
				throw new RefusedException(413,
						"The request, its tensors and its reply need more memory than the limit of " + limit
								+ " bytes.",
						"Send fewer rows at once, use :stream, or raise the heap or tensorflux.web.max-bytes-in-flight.");
			}
			adjust(bytes);
			if (bytes > 0 && (used() > MemoryBudget.this.limit
					|| (this.stream && MemoryBudget.this.usedByStreams.get() > limit))) {
				adjust(-bytes);
				throw new RefusedException(503,
						"Other requests hold the memory that this one needs, of a limit of " + limit + " bytes.",
						"Try again later, or raise tensorflux.web.max-bytes-in-flight.");
			}
		}

		/**
		 * As {@link #charge}, but waits for other requests to make room, for ever if the
		 * time is zero.
		 */
		public void chargeWithin(long bytes, Duration time) {
			long start = System.nanoTime();
			while (true) {
				try {
					charge(bytes);
					return;
				}
				catch (RefusedException refusal) {
					if (!refusal.mayPass() || (!time.isZero() && System.nanoTime() - start > time.toNanos())) {
						throw refusal;
					}
					LockSupport.parkNanos(PAUSE_NANOS);
				}
			}
		}

		/** Adds without a check, or gives back if negative. */
		synchronized void adjust(long bytes) {
			if (!this.closed) {
				this.held += bytes;
				MemoryBudget.this.used.addAndGet(bytes);
				if (this.stream) {
					MemoryBudget.this.usedByStreams.addAndGet(bytes);
				}
				notifyAll();
			}
		}

		/**
		 * Blocks a stream until it has passed on enough of what it holds: everything, if
		 * memory is short.
		 */
		synchronized void awaitRoom() throws InterruptedException {
			while (this.held > 0 && (this.held > STREAM_SHARE || used() > MemoryBudget.this.limit / 4)) {
				wait();
			}
		}

		public synchronized void close() {
			adjust(-this.held);
			this.closed = true;
		}

	}

}
