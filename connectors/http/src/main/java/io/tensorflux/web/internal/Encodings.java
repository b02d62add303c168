package io.tensorflux.web.internal;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.InflaterInputStream;

import io.tensorflux.InvalidInputException;
import io.tensorflux.support.ErrorText;

/** The content encodings that bodies may have. */
final class Encodings {

	private Encodings() {
	}

	static boolean isPlain(String encoding) {
		return encoding.isEmpty() || encoding.equalsIgnoreCase("identity");
	}

	/** Throws now if the encoding is unknown, and inflates once it is given a stream. */
	static Inflating inflating(String encoding) {
		return switch (isPlain(encoding) ? "" : encoding.toLowerCase(Locale.ROOT)) {
			case "" -> in -> in;
			case "gzip", "x-gzip" -> in -> new GZIPInputStream(new NeverDry(in), 8192);
			case "deflate" -> InflaterInputStream::new;
			default -> throw new RefusedException(415,
					"The Content-Encoding '" + ErrorText.shorten(encoding) + "' is not supported.",
					"Use gzip, deflate or none.");
		};
	}

	static InvalidInputException damaged(String encoding, IOException failure) {
		return new InvalidInputException(
				"The body is cut short" + (isPlain(encoding) ? "."
						: ", or is not " + encoding + " as its Content-Encoding says: " + failure.getMessage() + "."),
				"Send it again.");
	}

	/** Returns gzip or deflate, if an Accept-Encoding header allows one. */
	static Optional<String> accepted(String header) {
		Set<String> offered = Arrays.stream(header.toLowerCase(Locale.ROOT).replace(" ", "").split(",", -1))
			.filter(offer -> !offer.matches(".*;q=0(\\.0*)?"))
			.map(offer -> offer.replaceFirst(";.*", ""))
			.collect(Collectors.toSet());
		return Stream.of("gzip", "deflate").filter(offered::contains).findFirst();
	}

	static OutputStream deflating(String encoding, OutputStream out) throws IOException {
		return encoding.equals("gzip") ? new GZIPOutputStream(out, 8192) : new DeflaterOutputStream(out);
	}

	/**
	 * Java looks for a further gzip member only if bytes are available, and would drop
	 * one that is still on its way.
	 */
	private static final class NeverDry extends FilterInputStream {

		NeverDry(InputStream in) {
			super(in);
		}

		@Override
		public int available() {
			return 1;
		}

	}

	/** Wraps a stream of encoded bytes. */
	@FunctionalInterface
	interface Inflating {

		InputStream open(InputStream in) throws IOException;

	}

}
