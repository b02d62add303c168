package io.tensorflux.web.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.LongConsumer;

import io.tensorflux.codecs.spi.JsonBody;

/**
 * A body or a line as it arrives. It grows with what has come, and not on the word of a
 * header.
 */
final class Bytes {

	private static final int FIRST_CAPACITY = 32 << 10;

	byte[] array = {};

	int length;

	private final String what;

	private final long expected;

	private final WebOptions options;

	private final LongConsumer charge;

	/** The expected length may be -1. */
	Bytes(String what, long expected, WebOptions options, LongConsumer charge) {
		if (expected > options.maxBodySize()) {
			throw RefusedException.tooLarge(what, options.maxBodySize());
		}
		this.what = what;
		this.expected = expected;
		this.options = options;
		this.charge = charge;
	}

	/** Returns where to put that many more bytes. */
	ByteBuffer extend(int count) {
		long needed = (long) this.length + count;
		if (needed > this.options.maxBodySize()) {
			throw RefusedException.tooLarge(this.what, this.options.maxBodySize());
		}
		if (needed > this.array.length) {
			long doubled = Math.max(needed, 2L * this.array.length);
			int capacity = (int) ((this.expected >= needed) ? Math.min(this.expected, Math.max(doubled, FIRST_CAPACITY))
					: Math.min(this.options.maxBodySize(), doubled));
			this.charge.accept((long) capacity - this.array.length);
			this.array = RefusedException.ifOutOfMemory(() -> Arrays.copyOf(this.array, capacity));
		}
		this.length += count;
		return ByteBuffer.wrap(this.array, this.length - count, count);
	}

	/** Blocks until the stream ends, running the check after each read. */
	void readAll(InputStream in, Runnable check) throws IOException {
		byte[] buffer = new byte[8192];
		for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
			extend(count).put(buffer, 0, count);
			check.run();
		}
	}

	/** Returns the first bytes as JSON. */
	JsonBody json(int count) {
		return JsonBody.of(this.array, count, this.options.json(), this.charge);
	}

	JsonBody json() {
		return json(this.length);
	}

	void discard() {
		this.charge.accept(-this.array.length);
		this.array = new byte[0];
		this.length = 0;
	}

}
