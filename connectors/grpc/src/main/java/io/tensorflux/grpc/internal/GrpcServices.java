package io.tensorflux.grpc.internal;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.Semaphore;

import io.grpc.BindableService;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.grpc.internal.inference.GRPCInferenceServiceGrpc;
import io.tensorflux.grpc.internal.serving.ModelServiceGrpc;
import io.tensorflux.grpc.internal.serving.PredictionServiceGrpc;
import io.tensorflux.web.internal.ProtocolContext;
import io.tensorflux.web.internal.RefusedException;

/**
 * Makes the three services, for Spring gRPC to serve behind the application's
 * interceptors.
 */
public final class GrpcServices {

	private static final int LARGE_BYTES = 1 << 20;

	/**
	 * A message is parsed before it can be charged to the budget. This bounds what that
	 * takes in passing.
	 */
	private final Semaphore largeParses = new Semaphore(Runtime.getRuntime().availableProcessors(), true);

	private final GrpcCalls calls;

	private final boolean loadEnabled;

	public GrpcServices(ProtocolContext context, boolean loadEnabled) {
		this.calls = new GrpcCalls(context);
		this.loadEnabled = loadEnabled;
	}

	public BindableService prediction() {
		return () -> withBoundedParsing(PredictionServiceGrpc.bindService(new PredictionService(this.calls)));
	}

	public BindableService models(@Nullable ConfigReloader reloader) {
		return () -> withBoundedParsing(
				ModelServiceGrpc.bindService(new ModelService(this.calls.context, this::requireLoadEnabled, reloader)));
	}

	public BindableService inference() {
		return () -> withBoundedParsing(
				GRPCInferenceServiceGrpc.bindService(new InferenceService(this.calls, this::requireLoadEnabled)));
	}

	private void requireLoadEnabled() {
		if (!this.loadEnabled) {
			throw new TfException(StatusCode.PERMISSION_DENIED, "Loading, unloading and reloading over gRPC are off.",
					"Set tensorflux.grpc.load-enabled=true.");
		}
	}

	private ServerServiceDefinition withBoundedParsing(ServerServiceDefinition service) {
		List<ServerMethodDefinition<?, ?>> methods = service.getMethods()
			.stream()
			.<ServerMethodDefinition<?, ?>>map(this::withBoundedParsing)
			.toList();
		ServiceDescriptor.Builder descriptor = ServiceDescriptor.newBuilder(service.getServiceDescriptor().getName())
			.setSchemaDescriptor(service.getServiceDescriptor().getSchemaDescriptor());
		methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
		ServerServiceDefinition.Builder bounded = ServerServiceDefinition.builder(descriptor.build());
		methods.forEach(bounded::addMethod);
		return bounded.build();
	}

	private <Q, R> ServerMethodDefinition<Q, R> withBoundedParsing(ServerMethodDefinition<Q, R> method) {
		MethodDescriptor<Q, R> descriptor = method.getMethodDescriptor();
		return ServerMethodDefinition.create(descriptor.toBuilder()
			.setRequestMarshaller(new BoundedParser<>(descriptor.getRequestMarshaller()))
			.build(), method.getServerCallHandler());
	}

	private final class BoundedParser<Q> implements MethodDescriptor.Marshaller<Q> {

		private final MethodDescriptor.Marshaller<Q> parser;

		BoundedParser(MethodDescriptor.Marshaller<Q> parser) {
			this.parser = parser;
		}

		@Override
		public InputStream stream(Q request) {
			return this.parser.stream(request);
		}

		@Override
		public Q parse(InputStream message) {
			int permits = isSmall(message) ? 0 : 1;
			if (permits > 0) {
				GrpcServices.this.largeParses.acquireUninterruptibly();
			}
			try {
				return RefusedException.ifOutOfMemory(() -> this.parser.parse(message));
			}
			catch (RefusedException noMemory) {
				throw GrpcCalls.status(noMemory);
			}
			finally {
				GrpcServices.this.largeParses.release(permits);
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
