package io.tensorflux.protocol.spi;

import java.time.Duration;

import io.tensorflux.ConfigurationException;
import io.tensorflux.codecs.spi.JsonLimits;

/**
 * How much a client of HTTP or gRPC may ask, and where the HTTP routes are.
 *
 * @param basePath what the routes start with: nothing, or a slash and more
 * @param loadEnabled whether HTTP clients may load and unload models
 * @param maxBodySize the bytes in a body, also after inflating, or in a line of a stream
 * @param maxResponseSize the bytes in the outputs of one request or line, and in its
 * reply
 * @param maxBytesInFlight the memory for all requests' bodies, tensors and replies
 * @param maxStreams the streams that may be open
 * @param timeout the time for a body to arrive, and again for the answer; zero for no
 * limit
 * @param json the limits on JSON
 */
public record ProtocolOptions(String basePath, boolean loadEnabled, long maxBodySize, long maxResponseSize,
		long maxBytesInFlight, int maxStreams, Duration timeout, JsonLimits json) {

	public ProtocolOptions {
		basePath = ("/" + basePath.strip()).replaceAll("/+", "/").replaceFirst("/$", "");
		if (maxBodySize < 1 || maxBodySize > 1 << 30 || maxResponseSize < 1 || maxBytesInFlight < 1
				|| timeout.isNegative()) {
			throw new ConfigurationException(
					"HTTP is limited to bodies of %s bytes, responses of %s bytes, %s bytes in flight and a timeout of %s."
						.formatted(maxBodySize, maxResponseSize, maxBytesInFlight, timeout),
					"Give a body size from 1 byte to 1 GB, other sizes of at least 1 byte, and no negative time.");
		}
	}

}
