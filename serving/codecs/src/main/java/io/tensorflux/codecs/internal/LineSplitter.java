package io.tensorflux.codecs.internal;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.MalformedInputException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.JsonLimits;
import io.tensorflux.codecs.spi.JsonLines;
import io.tensorflux.codecs.spi.Utf8;

/** Cuts bytes into lines without decoding them. Each byte is copied once. */
public final class LineSplitter implements JsonLines {

	private static final byte[] MARK = ByteOrderMark.UTF_8.getBytes();

	private final byte[] buffer = new byte[16 << 10];

	private final InputStream in;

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

	public LineSplitter(InputStream in, JsonLimits limits, long maxLength, Supplier<RuntimeException> tooLong) {
		this.in = in;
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
				JsonLimits.DEFAULTS, maxLength,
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
		while (awaitInput()) {
			LineBytes line = new LineBytes(this.linesEnded + 1, allocating);
			read(line);
			if (line.failure != null || !line.isBlank()) {
				return line;
			}
			line.discard();
		}
		return null;
	}

	/** Reads to the end of the line, or until the line is refused. */
	private void read(LineBytes line) throws IOException {
		for (boolean ended = false; !ended && line.failure == null && awaitInput();) {
			int from = this.position + ((this.afterReturn && this.buffer[this.position] == '\n') ? 1 : 0);
			int to = from;
			while (to < this.end && this.buffer[to] != '\n' && this.buffer[to] != '\r') {
				to++;
			}
			if (!this.skipping) {
				line.append(from, to - from);
			}
			ended = to < this.end;
			this.position = ended ? to + 1 : to;
			this.afterReturn = ended && this.buffer[to] == '\r';
			this.skipping = !ended && (this.skipping || line.failure != null);
			this.linesEnded += ended ? 1 : 0;
		}
	}

	/** A line in an array that grows as its bytes arrive. */
	private final class LineBytes implements Line {

		private static final byte[] EMPTY = {};

		private final long number;

		private final LongConsumer allocating;

		private byte[] bytes = EMPTY;

		private int length;

		private @Nullable Throwable failure;

		LineBytes(long number, LongConsumer allocating) {
			this.number = number;
			this.allocating = allocating;
		}

		@Override
		public long number() {
			return this.number;
		}

		@Override
		public JsonBody json() {
			requireContent();
			return JsonBody.of(this.bytes, this.length, LineSplitter.this.limits, this.allocating);
		}

		@Override
		public String text() throws CharacterCodingException {
			requireContent();
			int start = start();
			ByteString text = UnsafeByteOperations.unsafeWrap(this.bytes, start, this.length - start);
			if (!text.isValidUtf8()) {
				throw new MalformedInputException(1);
			}
			return text.toStringUtf8();
		}

		private void requireContent() {
			if (this.failure instanceof Error outOfMemory) {
				throw outOfMemory;
			}
			if (this.failure != null) {
				throw (RuntimeException) this.failure;
			}
		}

		private void append(int from, int count) {
			long needed = (long) this.length + count;
			try {
				if (needed > LineSplitter.this.maxLength) {
					throw LineSplitter.this.tooLong.get();
				}
				if (needed > this.bytes.length) {
					int capacity = (int) Math.min(LineSplitter.this.maxLength,
							Math.max(needed, 2L * this.bytes.length));
					this.allocating.accept((long) capacity - this.bytes.length);
					this.bytes = Arrays.copyOf(this.bytes, capacity);
				}
				System.arraycopy(LineSplitter.this.buffer, from, this.bytes, this.length, count);
				this.length += count;
			}
			catch (RuntimeException | OutOfMemoryError refused) {
				this.failure = refused;
				discard();
			}
		}

		private void discard() {
			this.allocating.accept(-this.bytes.length);
			this.bytes = EMPTY;
		}

		/** Any line may start with a mark, since files that have one get concatenated. */
		private int start() {
			return Arrays.equals(this.bytes, 0, Math.min(this.length, MARK.length), MARK, 0, MARK.length) ? MARK.length
					: 0;
		}

		private boolean isBlank() {
			int index = start();
			while (index < this.length && Character.isWhitespace(this.bytes[index])) {
				index++;
			}
			return index == this.length;
		}

	}

}
