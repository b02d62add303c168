package io.tensorflux.acceptance;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

import io.grpc.MethodDescriptor;

/**
 * Describes gRPC methods whose messages are plain bytes, for callers that have no
 * generated classes.
 */
public final class RawGrpc implements MethodDescriptor.Marshaller<byte[]> {

	private RawGrpc() {
	}

	public static MethodDescriptor<byte[], byte[]> unary(String fullName) {
		return MethodDescriptor.newBuilder(new RawGrpc(), new RawGrpc())
			.setType(MethodDescriptor.MethodType.UNARY)
			.setFullMethodName(fullName)
			.build();
	}

	@Override
	public InputStream stream(byte[] message) {
		return new ByteArrayInputStream(message);
	}

	@Override
	public byte[] parse(InputStream message) {
		try {
			return message.readAllBytes();
		}
		catch (IOException failure) {
			throw new UncheckedIOException(failure);
		}
	}

}
