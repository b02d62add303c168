package io.tensorflux.grpc.internal;

import java.io.InputStream;
import java.util.zip.InflaterInputStream;

import io.grpc.Decompressor;

/**
 * Reads gRPC's {@code deflate}, which has zlib's framing. gRPC itself stops reading at
 * its limit on the size of a message.
 */
public final class DeflateDecompressor implements Decompressor {

	@Override
	public String getMessageEncoding() {
		return "deflate";
	}

	@Override
	public InputStream decompress(InputStream message) {
		return new InflaterInputStream(message);
	}

}
