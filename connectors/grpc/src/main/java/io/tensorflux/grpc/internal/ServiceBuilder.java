package io.tensorflux.grpc.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.BiFunction;
import java.util.function.Function;

import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import io.grpc.BindableService;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.Marshaller;
import io.grpc.ServerCallHandler;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import tools.jackson.databind.node.ObjectNode;

import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.ProtocolContext;

/**
 * Builds a gRPC service from a function for each of its methods. Each function gets the
 * models as its caller sees them.
 */
final class ServiceBuilder {

	private final List<ServerMethodDefinition<?, ?>> methods = new ArrayList<>();

	private final ProtocolContext context;

	ServiceBuilder(ProtocolContext context) {
		this.context = context;
	}

	/** Adds a method with one reply. A client that leaves cancels the work. */
	<Q extends Message, R> ServiceBuilder unary(MethodDescriptor<Q, R> method,
			BiFunction<ProtocolContext, Q, Mono<R>> answer) {
		BoundedParser<Q> parser = new BoundedParser<>(method);
		return add(method, parser, ServerCalls.asyncUnaryCall((request, observer) -> {
			Disposable.Swap running = Disposables.swap();
			((ServerCallStreamObserver<R>) observer).setOnCancelHandler(running::dispose);
			running.update(this.context.drain()
				.admit(() -> answer.apply(this.context.forThread(), parser.requireParsed(request)))
				.subscribe(reply -> {
					observer.onNext(reply);
					observer.onCompleted();
				}, failure -> observer.onError(GrpcCalls.status(failure)), null, ClientErrors.LATE_FAILURES));
		}));
	}

	/** Adds a method that replies with the message that has the fields of a JSON tree. */
	@SuppressWarnings("unchecked")
	<Q extends Message, R extends Message> ServiceBuilder tree(MethodDescriptor<Q, R> method,
			BiFunction<ProtocolContext, Q, ObjectNode> answer) {
		R prototype = ((MethodDescriptor.PrototypeMarshaller<R>) method.getResponseMarshaller()).getMessagePrototype();
		return unary(method, (view, request) -> Mono.fromCallable(() -> {
			Message.Builder message = prototype.newBuilderForType();
			JsonFormat.parser().ignoringUnknownFields().merge(answer.apply(view, request).toString(), message);
			return (R) message.build();
		}));
	}

	/**
	 * Adds a stream with a reply for each request. The function is called as the stream
	 * opens, and gives what answers its requests.
	 */
	<Q extends Message, R> ServiceBuilder stream(MethodDescriptor<Q, R> method,
			Function<ProtocolContext, Function<Q, Mono<R>>> open) {
		Semaphore places = new Semaphore(this.context.options().maxStreams());
		BoundedParser<Q> parser = new BoundedParser<>(method);
		return add(method, parser, ServerCalls.asyncBidiStreamingCall(replies -> new OrderedStream<>(replies)
			.open(places, this.context.drain(), open.apply(this.context.forThread()).compose(parser::requireParsed))));
	}

	private <Q, R> ServiceBuilder add(MethodDescriptor<Q, R> method, Marshaller<Q> parser,
			ServerCallHandler<Q, R> handler) {
		this.methods
			.add(ServerMethodDefinition.create(method.toBuilder().setRequestMarshaller(parser).build(), handler));
		return this;
	}

	/** Takes the name, and the schema for reflection, from the generated descriptor. */
	BindableService build(ServiceDescriptor generated) {
		ClientFaultFilter.install();
		ServiceDescriptor.Builder descriptor = ServiceDescriptor.newBuilder(generated.getName())
			.setSchemaDescriptor(generated.getSchemaDescriptor());
		this.methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
		ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(descriptor.build());
		this.methods.forEach(service::addMethod);
		return service::build;
	}

}
