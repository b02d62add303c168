package io.tensorflux.codecs.spi;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import io.tensorflux.codecs.internal.LineSplitter;

/**
 * Reads JSON Lines, one line at a time. Blank lines and byte order marks are skipped.
 * Reading blocks, and the caller closes the input.
 */
public interface JsonLines {

	/**
	 * Reads a stream in UTF-8. A line is returned as soon as its LF has arrived.
	 * @param tooLong makes the error for a line of more than {@code maxLength} bytes
	 */
	static JsonLines of(InputStream in, JsonLimits limits, long maxLength, Supplier<RuntimeException> tooLong) {
		return new LineSplitter(in, false, limits, maxLength, tooLong);
	}

	/** Reads any file that {@link Utf8#reader} takes. A lone CR ends a line too. */
	static JsonLines ofFile(InputStream in, long maxLength) throws IOException {
		return LineSplitter.ofFile(in, maxLength);
	}

	/** Waits for more input, and returns false at its end. What comes may be blank. */
	boolean awaitInput() throws IOException;

	/**
	 * Returns the next line that is not blank, or null at the end.
	 * @param allocating is told of the bytes that the line, and later its parsing, are
	 * about to allocate. A negative number gives bytes back. If it throws, that becomes
	 * the line's error.
	 */
	@Nullable Line next(LongConsumer allocating) throws IOException;

	default @Nullable Line next() throws IOException {
		return next(bytes -> {
		});
	}

	/**
	 * One line, whose number counts from 1 and includes blank lines. If it was too long
	 * or found no memory, asking for its content throws, and later lines can still be
	 * read.
	 */
	record Line(long number, Supplier<JsonBody> content) {

		public JsonBody json() {
			return this.content.get();
		}

	}

}
