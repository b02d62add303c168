package io.tensorflux.protocol.internal;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.protocol.spi.ProtocolOptions;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.serving.spi.failure.RefusedException;
import io.tensorflux.spi.OutputSize;

/**
 * What one request holds of the memory that all may take together. A request is charged
 * before it allocates, and work that charges it after it was closed stops. Streams may
 * take only a part of the memory, so that they cannot have single requests refused.
 */
public final class RequestMemory implements Consumer<OutputSize>, AutoCloseable {

	/** A stream stops reading ahead when it holds this much. */
	private static final long STREAM_SHARE = 8 << 20;

	private static final long PAUSE_NANOS = 10_000_000;

	public final ProtocolOptions options;

	private final ProtocolContext context;

	/** For a line of a stream, the stream's memory, which gets all its charges too. */
	private final @Nullable RequestMemory parent;

	private long held;

	private long heldForOutputs;

	private boolean closed;

	private boolean stream;

	public RequestMemory(ProtocolContext context) {
		this(context, null);
	}

	private RequestMemory(ProtocolContext context, @Nullable RequestMemory parent) {
		this.context = context;
		this.options = context.options();
		this.parent = parent;
		this.stream = parent != null;
	}

	/** Marks the request as a stream, before anything is charged. */
	public synchronized void markAsStream() {
		this.stream = true;
	}

	/**
	 * Returns the memory for a stream's next line, which is given back by itself. It
	 * first blocks until the stream has passed on enough: everything, if memory is short.
	 */
	public synchronized RequestMemory awaitRoomForLine() throws InterruptedException {
		while (this.held > 0
				&& (this.held > STREAM_SHARE || this.context.bytesInFlight() > this.options.maxBytesInFlight() / 4)) {
			wait();
		}
		return new RequestMemory(this.context, this);
	}

	public void requireBodySize(String what, long bytes) {
		if (bytes > this.options.maxBodySize()) {
			throw tooLarge(what);
		}
	}

	public RefusedException tooLarge(String what) {
		return new RefusedException(FailureKind.TOO_LARGE,
				what + " is larger than the limit of " + this.options.maxBodySize() + " bytes.",
				"Send fewer rows at once, use :stream, or raise tensorflux.web.max-body-size.");
	}

	public void requireResponseSize(long bytes) {
		if (bytes > this.options.maxResponseSize()) {
			throw new RefusedException(FailureKind.TOO_LARGE,
					"The answer is larger than the limit of " + this.options.maxResponseSize() + " bytes.",
					"Ask for less at once, or raise tensorflux.web.max-response-size.");
		}
	}

	@Override
	public synchronized void accept(OutputSize size) {
		requireResponseSize(size.bytes());
		try {
			charge(size.heapBytes() - this.heldForOutputs);
			this.heldForOutputs = size.heapBytes();
		}
		catch (RefusedException refusal) {
			throw (FailureKind.of(refusal) == FailureKind.BUSY) ? refusal
					: new RefusedException(FailureKind.TOO_LARGE,
							"The answer needs " + size.heapBytes()
									+ " bytes of memory, and with its request that is more than the limit of " + limit()
									+ " bytes. So tensorflux.web.max-response-size cannot be reached.",
							"Ask for less at once, or raise the heap or tensorflux.web.max-bytes-in-flight.");
		}
	}

	public synchronized void charge(long bytes) {
		if (this.closed) {
			throw new TfException(StatusCode.CANCELLED, "The client has gone.", "");
		}
		if (this.parent != null) {
			this.parent.charge(bytes);
			this.held += bytes;
			return;
		}
		if (this.held + bytes > limit()) {
			throw new RefusedException(FailureKind.TOO_LARGE,
					"The request, its tensors and its reply need more memory than the limit of " + limit() + " bytes.",
					"Send fewer rows at once, use :stream, or raise the heap or tensorflux.web.max-bytes-in-flight.");
		}
		adjust(bytes);
		if (bytes > 0 && (this.context.bytesInFlight() > this.options.maxBytesInFlight()
				|| (this.stream && this.context.heldByStreams().get() > limit()))) {
			adjust(-bytes);
			throw new RefusedException(FailureKind.BUSY,
					"Other requests hold the memory that this one needs, of a limit of " + limit() + " bytes.",
					"Try again later, or raise tensorflux.web.max-bytes-in-flight.");
		}
	}

	/** As {@link #charge}, but waits up to the timeout for others to make room. */
	public void chargeWaiting(long bytes) {
		Duration timeout = this.options.timeout();
		long start = System.nanoTime();
		while (true) {
			try {
				charge(bytes);
				return;
			}
			catch (RefusedException refusal) {
				if (FailureKind.of(refusal) != FailureKind.BUSY
						|| (!timeout.isZero() && System.nanoTime() - start > timeout.toNanos())) {
					throw refusal;
				}
				LockSupport.parkNanos(PAUSE_NANOS);
			}
		}
	}

	/** Adds without a check, or gives back if negative. */
	public synchronized void adjust(long bytes) {
		if (this.closed) {
			return;
		}
		this.held += bytes;
		if (this.parent != null) {
			this.parent.adjust(bytes);
			return;
		}
		this.context.heldByAll().addAndGet(bytes);
		if (this.stream) {
			this.context.heldByStreams().addAndGet(bytes);
		}
		notifyAll();
	}

	@Override
	public synchronized void close() {
		adjust(-this.held);
		this.closed = true;
	}

	/** Returns the most that this request could ever hold. */
	private long limit() {
		return this.stream ? this.options.maxBytesInFlight() / 4 * 3 : this.options.maxBytesInFlight();
	}

}
