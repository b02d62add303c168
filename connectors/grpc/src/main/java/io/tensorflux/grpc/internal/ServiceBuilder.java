package io.tensorflux.grpc.internal;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.BiFunction;

import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import io.grpc.BindableService;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.Marshaller;
import io.grpc.ServerCallHandler;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import tools.jackson.databind.node.ObjectNode;

import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.serving.spi.failure.RefusedException;

/**
 * Builds a gRPC service from a function for each of its methods. Each function gets the
 * models as its caller sees them.
 */
final class ServiceBuilder {

	private static final int LARGE_BYTES = 1 << 20;

	/**
	 * A message is parsed before it can be charged to the memory budget. So a large one
	 * needs a permit, which bounds how much of the heap parsing takes.
	 */
	private static final Semaphore LARGE_PARSES = new Semaphore(Runtime.getRuntime().availableProcessors(), true);

	private final List<ServerMethodDefinition<?, ?>> methods = new ArrayList<>();

	private final ProtocolContext context;

	ServiceBuilder(ProtocolContext context) {
		this.context = context;
	}

	/** Adds a method with one reply. A client that leaves cancels the work. */
	<Q, R> ServiceBuilder unary(MethodDescriptor<Q, R> method, BiFunction<ProtocolContext, Q, Mono<R>> answer) {
		return add(method, ServerCalls.asyncUnaryCall((request, observer) -> {
			Disposable.Swap running = Disposables.swap();
			((ServerCallStreamObserver<R>) observer).setOnCancelHandler(running::dispose);
			running.update(this.context.drain()
				.admit(() -> answer.apply(this.context.forThread(), request))
				.subscribe(reply -> {
					observer.onNext(reply);
					observer.onCompleted();
				}, failure -> observer.onError(GrpcCalls.status(failure)), null, ClientErrors.LATE_FAILURES));
		}));
	}

	/** Adds a method that replies with the message that has the fields of a JSON tree. */
	@SuppressWarnings("unchecked")
	<Q, R extends Message> ServiceBuilder tree(MethodDescriptor<Q, R> method,
			BiFunction<ProtocolContext, Q, ObjectNode> answer) {
		R prototype = ((MethodDescriptor.PrototypeMarshaller<R>) method.getResponseMarshaller()).getMessagePrototype();
		return unary(method, (view, request) -> Mono.fromCallable(() -> {
			Message.Builder message = prototype.newBuilderForType();
			JsonFormat.parser().ignoringUnknownFields().merge(answer.apply(view, request).toString(), message);
			return (R) message.build();
		}));
	}

	/** Adds a stream in both directions. Its caller is the one who has opened it. */
	<Q, R> ServiceBuilder stream(MethodDescriptor<Q, R> method,
			BiFunction<ProtocolContext, StreamObserver<R>, StreamObserver<Q>> open) {
		return add(method,
				ServerCalls.asyncBidiStreamingCall(replies -> open.apply(this.context.forThread(), replies)));
	}

	private <Q, R> ServiceBuilder add(MethodDescriptor<Q, R> method, ServerCallHandler<Q, R> handler) {
		this.methods.add(ServerMethodDefinition.create(
				method.toBuilder().setRequestMarshaller(new BoundedParser<>(method.getRequestMarshaller())).build(),
				handler));
		return this;
	}

	/** Takes the name, and the schema for reflection, from the generated descriptor. */
	BindableService build(ServiceDescriptor generated) {
		ClosedStreamFilter.install();
		ServiceDescriptor.Builder descriptor = ServiceDescriptor.newBuilder(generated.getName())
			.setSchemaDescriptor(generated.getSchemaDescriptor());
		this.methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
		ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(descriptor.build());
		this.methods.forEach(service::addMethod);
		return service::build;
	}

	private record BoundedParser<Q>(Marshaller<Q> parser) implements Marshaller<Q> {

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
				return ClientErrors.ifOutOfMemory(() -> this.parser.parse(message));
			}
			catch (RefusedException noMemory) {
				throw GrpcCalls.status(noMemory);
			}
			finally {
				LARGE_PARSES.release(permits);
			}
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

}
