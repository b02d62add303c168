package io.tensorflux.web.internal;

import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

import tools.jackson.core.JsonGenerator;

import io.tensorflux.internal.json.JsonBody;

/**
 * A reply in the pieces in which it was written, so that a large one needs no large
 * array.
 */
final class Blocks extends OutputStream {

	final List<byte[]> list = new ArrayList<>(1);

	long length;

	private final LongConsumer charge;

	Blocks(LongConsumer charge) {
		this.charge = charge;
	}

	static Blocks uncharged() {
		return new Blocks(bytes -> {
		});
	}

	Blocks json(Consumer<JsonGenerator> value) {
		JsonBody.write(this, value);
		return this;
	}

	@Override
	public void write(int value) {
		write(new byte[] { (byte) value }, 0, 1);
	}

	@Override
	public void write(byte[] bytes, int offset, int count) {
		this.charge.accept(count);
		this.list.add(Arrays.copyOfRange(bytes, offset, offset + count));
		this.length += count;
	}

}
