package io.tensorflux.web.internal;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Signal;

import io.tensorflux.protocol.internal.ClientErrors;

/** Hands the blocks of a Flux to a thread that may block, and requests a few ahead. */
final class BlockingFluxReader extends InputStream {

	private final BlockingQueue<Signal<byte[]>> ready = new LinkedBlockingQueue<>();

	private final BaseSubscriber<Signal<byte[]>> subscriber;

	private @Nullable ByteBuffer current = ByteBuffer.allocate(0);

	BlockingFluxReader(Flux<byte[]> blocks, int ahead) {
		this.subscriber = blocks.materialize()
			.contextWrite(ClientErrors.LATE_FAILURES)
			.subscribeWith(new BaseSubscriber<>() {

				@Override
				protected void hookOnSubscribe(Subscription subscription) {
					request(ahead);
				}

				@Override
				protected void hookOnNext(Signal<byte[]> signal) {
					BlockingFluxReader.this.ready.add(signal);
				}

			});
	}

	/** Waits for the next block, and returns null at the end. */
	byte @Nullable [] take() throws IOException {
		try {
			Signal<byte[]> signal = this.ready.take();
			if (signal.isOnError()) {
				throw new IOException(signal.getThrowable());
			}
			this.subscriber.request(1);
			return signal.get();
		}
		catch (InterruptedException interrupted) {
			Thread.currentThread().interrupt();
			throw new InterruptedIOException();
		}
	}

	boolean hasNothingReady() {
		return this.ready.isEmpty();
	}

	/**
	 * Returns what has come, without waiting to fill the array as Spring's own stream
	 * does.
	 */
	@Override
	public int read(byte[] bytes, int offset, int length) throws IOException {
		while (this.current != null && !this.current.hasRemaining()) {
			byte[] block = take();
			this.current = (block != null) ? ByteBuffer.wrap(block) : null;
		}
		if (this.current == null) {
			return -1;
		}
		int count = Math.min(length, this.current.remaining());
		this.current.get(bytes, offset, count);
		return count;
	}

	@Override
	public int read() throws IOException {
		byte[] one = new byte[1];
		return (read(one, 0, 1) < 0) ? -1 : Byte.toUnsignedInt(one[0]);
	}

	@Override
	public void close() {
		this.subscriber.dispose();
		this.ready.add(Signal.error(new EOFException()));
	}

}
