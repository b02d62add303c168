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

import org.springframework.http.HttpHeaders;

import io.tensorflux.InvalidInputException;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.serving.spi.failure.RefusedException;

/** The content encodings that bodies may have. */
final class ContentEncodings {

	private ContentEncodings() {
	}

	static boolean isPlain(String encoding) {
		return encoding.isEmpty() || encoding.equalsIgnoreCase("identity");
	}

	/** Returns the encoding of a request's body, or throws if it is unknown. */
	static String of(HttpCall call) {
		String encoding = call.header(HttpHeaders.CONTENT_ENCODING);
		if (!isPlain(encoding) && !encoding.matches("(?i)(x-)?gzip|deflate")) {
			throw new RefusedException(FailureKind.UNKNOWN_ENCODING,
					"The Content-Encoding '" + ErrorText.shorten(encoding) + "' is not supported.",
					"Use gzip, deflate or none.");
		}
		return encoding;
	}

	static InputStream inflating(String encoding, InputStream in) throws IOException {
		if (isPlain(encoding)) {
			return in;
		}
		if (encoding.equalsIgnoreCase("deflate")) {
			return new InflaterInputStream(in);
		}
		// Java looks for a further gzip member only if bytes are available, and would
		// otherwise drop one that is still on its way.
		return new GZIPInputStream(new FilterInputStream(in) {
			@Override
			public int available() {
				return 1;
			}
		}, 8192);
	}

	static InvalidInputException damaged(String encoding, Throwable failure) {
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

}
