package io.tensorflux.codecs.internal;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.LongConsumer;

import org.jspecify.annotations.Nullable;

/**
 * Rewrites {@code Inf}, {@code -Inf} and {@code -NaN}, which TF Serving reads and for
 * which Jackson has no setting.
 */
final class NonFiniteNumbers {

	private static final byte[] REST_OF_INFINITY = "inity".getBytes(StandardCharsets.US_ASCII);

	private NonFiniteNumbers() {
	}

	/**
	 * Returns the JSON with those spelt as Jackson wants them, or null if it has none.
	 */
	static byte @Nullable [] respell(byte[] json, int length, LongConsumer allocating) {
		ByteArrayOutputStream respelt = null;
		int copied = 0;
		boolean quoted = false;
		for (int at = 0; at + 2 < length; at++) {
			byte next = json[at];
			if (next == '"') {
				quoted = !quoted;
			}
			else if (quoted) {
				at += (next == '\\') ? 1 : 0;
			}
			else if (next == 'I' || next == 'N') {
				boolean shortInfinity = next == 'I' && json[at + 1] == 'n' && json[at + 2] == 'f'
						&& (at + 3 == length || json[at + 3] != 'i');
				if (shortInfinity || (next == 'N' && at > 0 && json[at - 1] == '-')) {
					allocating.accept((respelt == null) ? 3L * length : 3L * REST_OF_INFINITY.length);
					respelt = (respelt != null) ? respelt : new ByteArrayOutputStream(length);
					respelt.write(json, copied, (shortInfinity ? at + 3 : at - 1) - copied);
					respelt.write(REST_OF_INFINITY, 0, shortInfinity ? REST_OF_INFINITY.length : 0);
					copied = shortInfinity ? at + 3 : at;
				}
			}
		}
		if (respelt == null) {
			return null;
		}
		respelt.write(json, copied, length - copied);
		return respelt.toByteArray();
	}

}
