package io.tensorflux.web.internal;

import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

import tools.jackson.core.JsonGenerator;

import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.protocol.internal.RequestMemory;

/**
 * A reply in the blocks in which it was written, so that a large one needs no large
 * array. It is limited and charged as it grows.
 */
final class ReplyBuffer extends OutputStream {

	final List<byte[]> blocks = new ArrayList<>(1);

	long length;

	private final RequestMemory memory;

	private final LongConsumer charge;

	ReplyBuffer(RequestMemory memory, LongConsumer charge) {
		this.memory = memory;
		this.charge = charge;
	}

	ReplyBuffer json(Consumer<JsonGenerator> value) {
		JsonBody.write(this, value);
		return this;
	}

	@Override
	public void write(int value) {
		write(new byte[] { (byte) value }, 0, 1);
	}

	@Override
	public void write(byte[] bytes, int offset, int count) {
		this.memory.requireResponseSize(this.length + count);
		this.charge.accept(count);
		this.blocks.add(Arrays.copyOfRange(bytes, offset, offset + count));
		this.length += count;
	}

}
