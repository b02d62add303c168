package io.tensorflux.files;

import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

import org.apache.commons.io.input.ProxyReader;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.JsonBody;

/**
 * The rows of a JSON file that does not have one on each line, read one at a time. They
 * are the elements of an array, or objects that follow each other.
 */
final class JsonValues {

	private static final int HEAD = 4096;

	/**
	 * A line of JSON Lines may be a list too, so it takes a list of objects, a first line
	 * that ends after its bracket, or a file of one empty list.
	 */
	private static final Pattern START = Pattern
		.compile("(?s)\\s*+(?:[\\[{]\\h*+[\\r\\n].*|\\[\\s*+(?:]\\s*+|\\{(?!\\s*+\"b64\").*))");

	/** How many rows have been started. */
	long number;

	/** The characters that were read for the latest row, a buffer at a time. */
	long charactersInRow;

	private final JsonParser json;

	JsonValues(Reader text) {
		this.json = JsonCells.parser(new ProxyReader(text) {
			@Override
			protected void afterRead(int count) {
				JsonValues.this.charactersInRow += count;
				if (JsonValues.this.charactersInRow > Table.MAX_ROW) {
					throw new InvalidInputException(
							"Row " + JsonValues.this.number + " has more than " + Table.MAX_ROW + " characters.",
							"Write an array with an object for each row.");
				}
			}
		});
	}

	/**
	 * Tells whether a file is of this kind, and leaves its stream at the start. So is a
	 * single line whose lists are deeper than a row's, if that rank is not negative.
	 */
	static boolean areIn(InputStream file, int rank) throws IOException {
		file.mark(HEAD);
		String head = new String(file.readNBytes(HEAD), StandardCharsets.US_ASCII);
		file.reset();
		// Byte order marks and the zeros of UTF-16 say nothing about the structure.
		head = head.replaceAll("[\\x00\\uFFFD]", "");
		return START.matcher(head).matches()
				|| (rank >= 0 && head.matches("\\s*+(?:\\[\\h*+){" + (rank + 1) + "}.*+\\s*+"));
	}

	/** Moves on to the next row, and returns false at the end. */
	boolean advance() {
		this.charactersInRow = 0;
		this.number++;
		try {
			JsonToken token = this.json.nextToken();
			while (token == JsonToken.END_ARRAY
					|| (token == JsonToken.START_ARRAY && this.json.streamReadContext().getParent().inRoot())) {
				token = this.json.nextToken();
			}
			return token != null;
		}
		catch (StreamReadException | StreamConstraintsException malformed) {
			throw explain(malformed);
		}
	}

	@Nullable Object value() {
		try {
			return JsonCells.read(this.json);
		}
		catch (StreamReadException | StreamConstraintsException malformed) {
			throw explain(malformed);
		}
	}

	private InvalidInputException explain(JacksonException malformed) {
		return new InvalidInputException(
				"It is not valid JSON in line %d, column %d: %s.".formatted(this.json.currentLocation().getLineNr(),
						this.json.currentLocation().getColumnNr(), JsonBody.reason(malformed)),
				"Where its rows end is unclear from there on.");
	}

}
