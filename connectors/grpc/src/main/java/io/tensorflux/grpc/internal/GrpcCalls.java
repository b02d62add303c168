package io.tensorflux.grpc.internal;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

import com.google.protobuf.MessageLite;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import reactor.core.publisher.Mono;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.protocol.internal.ProtocolContext.Decoded;
import io.tensorflux.protocol.internal.RequestMemory;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.failure.FailureKind;

/** Takes one request through the invoker, within the limits that REST has. */
final class GrpcCalls {

	/** A client would see no description at all if it exceeded its limit on headers. */
	private static final int MAX_DESCRIPTION = 2000;

	private final ProtocolContext context;

	private final CallOptions options;

	/** Takes the deadline of the gRPC call that this thread has just received. */
	GrpcCalls(ProtocolContext context, CallOptions kind) {
		this.context = context;
		Deadline deadline = Context.current().getDeadline();
		long left = (deadline != null) ? Math.max(1, deadline.timeRemaining(TimeUnit.NANOSECONDS)) : 0;
		this.options = kind
			.withDeadlineAtMost(CallOptions.shorter(context.options().timeout(), Duration.ofNanos(left)));
	}

	static void requireLoadEnabled(boolean enabled) {
		if (!enabled) {
			throw new TfException(StatusCode.PERMISSION_DENIED, "Loading, unloading and reloading over gRPC are off.",
					"Set tensorflux.grpc.load-enabled=true.");
		}
	}

	static StatusRuntimeException status(Throwable failure) {
		String message = ClientErrors.message(failure);
		return Status.Code.valueOf(FailureKind.grpcCode(failure).name())
			.toStatus()
			.withDescription(message.substring(0, Math.min(MAX_DESCRIPTION, message.length())))
			.asRuntimeException();
	}

	/** The request holds its share of the memory until its reply is made. */
	<R> Mono<R> call(CallTarget target, MessageLite request,
			BiFunction<LeasedVersion, RequestMemory, Decoded<R>> reader) {
		return Mono.using(() -> new RequestMemory(this.context), memory -> {
			memory.requireBodySize("The message", request.getSerializedSize());
			if (this.options.mode() == CallOptions.Mode.STREAMED) {
				// A stream waits for memory, and reads nothing more meanwhile.
				memory.markAsStream();
				memory.chargeWaiting(request.getSerializedSize());
			}
			else {
				memory.charge(request.getSerializedSize());
			}
			return this.context.call(target, this.options, memory, version -> {
				Decoded<R> read = reader.apply(version, memory);
				return new Decoded<>(read.input(), outputs -> {
					// The reply holds a copy of each output.
					outputs.values().forEach(output -> memory.charge(output.byteSize()));
					return read.writer().apply(outputs);
				});
			});
		});
	}

}
