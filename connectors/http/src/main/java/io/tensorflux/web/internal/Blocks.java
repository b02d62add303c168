package io.tensorflux.web.internal;

import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

import io.tensorflux.codecs.spi.JsonBody;

/**
 * A reply in the pieces in which it was written, so that a large one needs no large
 * array.
 */
final class Blocks extends OutputStream {

	final List<byte[]> list = new ArrayList<>(1);

	long length;

	private final LongConsumer charge;

	private final @Nullable WebOptions limits;

	/** Without limits, it takes a reply of any size. */
	Blocks(LongConsumer charge, @Nullable WebOptions limits) {
		this.charge = charge;
		this.limits = limits;
	}

	static Blocks uncharged(@Nullable WebOptions limits) {
		return new Blocks(bytes -> {
		}, limits);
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
		if (this.limits != null) {
			AnswerMemory.requireWithinLimit(this.length + count, this.limits);
		}
		this.charge.accept(count);
		this.list.add(Arrays.copyOfRange(bytes, offset, offset + count));
		this.length += count;
	}

}
