package io.tensorflux.grpc.internal;

import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import java.util.concurrent.Semaphore;

import com.google.protobuf.Message;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.Marshaller;
import io.grpc.MethodDescriptor.PrototypeMarshaller;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;

import io.tensorflux.InvalidInputException;
import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.serving.spi.failure.RefusedException;

/**
 * Parses a method's requests. If a parser throws, gRPC logs a stack trace and tells the
 * client only UNKNOWN. So this one returns a stand-in, for which {@link #requireParsed}
 * throws once the call can be answered.
 */
final class BoundedParser<Q extends Message> implements Marshaller<Q> {

	private static final int LARGE_BYTES = 1 << 20;

	/**
	 * A message is parsed before it can be charged to the memory budget. So a large one
	 * needs a permit, which bounds how much of the heap parsing takes.
	 */
	private static final Semaphore LARGE_PARSES = new Semaphore(Runtime.getRuntime().availableProcessors(), true);

	private final PrototypeMarshaller<Q> parser;

	private final Q tooLarge;

	private final Q damaged;

	private final Q noMemory;

	BoundedParser(MethodDescriptor<Q, ?> method) {
		this.parser = (PrototypeMarshaller<Q>) method.getRequestMarshaller();
		this.tooLarge = newStandIn();
		this.damaged = newStandIn();
		this.noMemory = newStandIn();
	}

	@Override
	public InputStream stream(Q request) {
		return this.parser.stream(request);
	}

	@Override
	public Q parse(InputStream message) {
		int permits = isSmall(message) ? 0 : 1;
		if (permits > 0) {
			LARGE_PARSES.acquireUninterruptibly();
		}
		try {
			return this.parser.parse(message);
		}
		catch (StatusRuntimeException refused) {
			return (refused.getStatus().getCode() == Status.Code.RESOURCE_EXHAUSTED) ? this.tooLarge : this.damaged;
		}
		catch (OutOfMemoryError full) {
			return this.noMemory;
		}
		finally {
			LARGE_PARSES.release(permits);
		}
	}

	/** The stand-ins are all empty, so only their identity tells them apart. */
	@SuppressWarnings("ReferenceEquality")
	Q requireParsed(Q request) {
		if (request == this.tooLarge) {
			throw new RefusedException(FailureKind.TOO_LARGE, "The inflated message is larger than the limit.",
					"Send fewer rows at once, or raise tensorflux.web.max-body-size.");
		}
		if (request == this.damaged) {
			throw new InvalidInputException("The message is no " + request.getDescriptorForType().getName()
					+ ", or is not compressed as its grpc-encoding says.", "");
		}
		if (request == this.noMemory) {
			throw ClientErrors.noMemory();
		}
		return request;
	}

	@SuppressWarnings("unchecked")
	private Q newStandIn() {
		return (Q) Objects.requireNonNull(this.parser.getMessagePrototype()).newBuilderForType().build();
	}

	/** A compressed message has no known length. */
	private static boolean isSmall(InputStream message) {
		try {
			return message instanceof KnownLength && message.available() < LARGE_BYTES;
		}
		catch (IOException unknown) {
			return false;
		}
	}

}
