package io.tensorflux.web.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;

import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.protocol.internal.ClientErrors;

/**
 * A request's body as it arrives. It grows with the bytes that have come, so a client
 * cannot reserve memory by declaring a length.
 */
final class RequestBuffer {

	private static final int FIRST_CAPACITY = 32 << 10;

	byte[] array = {};

	int length;

	private final String what;

	private final long expected;

	private final HttpCall call;

	/** The expected length may be -1. */
	RequestBuffer(String what, long expected, HttpCall call) {
		call.memory.requireBodySize(what, expected);
		this.what = what;
		this.expected = expected;
		this.call = call;
	}

	/** Returns where to put that many more bytes. */
	ByteBuffer extend(int count) {
		long needed = (long) this.length + count;
		this.call.memory.requireBodySize(this.what, needed);
		if (needed > this.array.length) {
			long doubled = Math.max(needed, 2L * this.array.length);
			int capacity = (int) ((this.expected >= needed) ? Math.min(this.expected, Math.max(doubled, FIRST_CAPACITY))
					: Math.min(this.call.options.maxBodySize(), doubled));
			this.call.memory.charge((long) capacity - this.array.length);
			this.array = ClientErrors.ifOutOfMemory(() -> Arrays.copyOf(this.array, capacity));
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

	/** Returns the first bytes as JSON, in which a null among the inputs means that. */
	JsonBody json(int count, Missing missing) {
		return JsonBody.of(this.array, count, this.call.options.json(), this.call.memory::charge).withMissing(missing);
	}

	void discard() {
		this.call.memory.charge(-this.array.length);
		this.array = new byte[0];
		this.length = 0;
	}

}
