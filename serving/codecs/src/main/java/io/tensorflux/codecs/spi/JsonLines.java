package io.tensorflux.codecs.spi;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import io.tensorflux.codecs.internal.LineSplitter;

/**
 * Reads JSON Lines, one line at a time. A line ends with LF, CRLF, CR or the input. Blank
 * lines and byte order marks are skipped. Reading blocks, and the caller closes the
 * input.
 */
public interface JsonLines {

	/**
	 * Reads a stream in UTF-8. A line is returned as soon as its end has arrived.
	 * @param tooLong makes the error for a line of more than {@code maxLength} bytes
	 */
	static JsonLines of(InputStream in, JsonLimits limits, long maxLength, Supplier<RuntimeException> tooLong) {
		return new LineSplitter(in, limits, maxLength, tooLong);
	}

	/** Reads a file in any encoding that {@link Utf8#reader} takes. */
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
	 * One line. If it was too long or found no memory, asking for its content throws that
	 * error, and the lines after it can still be read.
	 */
	interface Line {

		/** Returns its number, counted from 1 and including blank lines. */
		long number();

		JsonBody json();

		String text() throws CharacterCodingException;

	}

}
