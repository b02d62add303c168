package io.tensorflux.codecs.internal;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.JsonLimits;
import io.tensorflux.codecs.spi.JsonLines;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.codecs.spi.Utf8;

/** Cuts bytes into lines without decoding them. Each byte is copied once. */
public final class LineSplitter implements JsonLines {

	private static final byte[] MARK = ByteOrderMark.UTF_8.getBytes();

	private static final byte[] EMPTY = {};

	private final byte[] buffer = new byte[16 << 10];

	private final InputStream in;

	private final boolean returnEndsLine;

	private final JsonLimits limits;

	private final long maxLength;

	private final Supplier<RuntimeException> tooLong;

	private int position;

	private int end;

	private long linesEnded;

	/** Whether the last byte was a CR, whose LF then ends no further line. */
	private boolean afterReturn;

	/** Whether the rest of a line that was refused is still to be skipped. */
	private boolean skipping;

	public LineSplitter(InputStream in, boolean returnEndsLine, JsonLimits limits, long maxLength,
			Supplier<RuntimeException> tooLong) {
		this.in = in;
		this.returnEndsLine = returnEndsLine;
		this.limits = limits;
		this.maxLength = Math.min(maxLength, Integer.MAX_VALUE);
		this.tooLong = tooLong;
	}

	public static JsonLines ofFile(InputStream file, long maxLength) throws IOException {
		InputStream in = new BufferedInputStream(file);
		in.mark(1);
		// UTF-8 has neither of the bytes with which a mark of UTF-16 starts.
		boolean isUtf16 = in.read() >= 0xFE;
		in.reset();
		return new LineSplitter(isUtf16
				? ReaderInputStream.builder().setReader(Utf8.reader(in)).setCharset(StandardCharsets.UTF_8).get() : in,
				true, JsonLimits.DEFAULTS, maxLength,
				() -> new InvalidInputException("The line has more than " + maxLength + " bytes.",
						"Put one row on each line, not all in one array."));
	}

	@Override
	public boolean awaitInput() throws IOException {
		while (this.position == this.end) {
			this.position = 0;
			this.end = this.in.read(this.buffer);
		}
		return this.end >= 0;
	}

	@Override
	public @Nullable Line next(LongConsumer allocating) throws IOException {
		Line line = null;
		while (line == null && awaitInput()) {
			line = read(new JsonBytes(EMPTY, 0, this.limits, allocating, Missing.REFUSED));
		}
		return line;
	}

	/** Reads to the end of the line, or until it is refused. A blank one gives null. */
	private @Nullable Line read(JsonBytes line) throws IOException {
		long number = this.linesEnded + 1;
		int otherEnd = this.returnEndsLine ? '\r' : '\n';
		for (boolean ended = false; !ended && awaitInput();) {
			int from = this.position + ((this.afterReturn && this.buffer[this.position] == '\n') ? 1 : 0);
			int to = from;
			while (to < this.end && this.buffer[to] != '\n' && this.buffer[to] != otherEnd) {
				to++;
			}
			ended = to < this.end;
			this.position = ended ? to + 1 : to;
			this.afterReturn = ended && this.buffer[to] == '\r';
			this.linesEnded += ended ? 1 : 0;
			try {
				append(line, from, this.skipping ? 0 : to - from);
				this.skipping &= !ended;
			}
			catch (RuntimeException | OutOfMemoryError refused) {
				this.skipping = !ended;
				line.allocating().accept(-line.bytes.length);
				return new Line(number, () -> {
					throw refused;
				});
			}
		}
		// Any line may start with a mark, since files that have one get concatenated.
		if (Arrays.equals(line.bytes, 0, Math.min(line.length, MARK.length), MARK, 0, MARK.length)) {
			line.length -= MARK.length;
			System.arraycopy(line.bytes, MARK.length, line.bytes, 0, line.length);
		}
		for (int i = 0; i < line.length; i++) {
			if (!Character.isWhitespace(line.bytes[i])) {
				return new Line(number, () -> line);
			}
		}
		line.allocating().accept(-line.bytes.length);
		return null;
	}

	private void append(JsonBytes line, int from, int count) {
		long needed = (long) line.length + count;
		if (needed > this.maxLength) {
			throw this.tooLong.get();
		}
		if (needed > line.bytes.length) {
			int capacity = (int) Math.min(this.maxLength, Math.max(needed, 2L * line.bytes.length));
			line.allocating().accept((long) capacity - line.bytes.length);
			line.bytes = Arrays.copyOf(line.bytes, capacity);
		}
		System.arraycopy(this.buffer, from, line.bytes, line.length, count);
		line.length += count;
	}

}
