package io.tensorflux.autoconfigure;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import io.grpc.Context;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.health.v1.HealthGrpc;

import org.springframework.context.SmartLifecycle;

/**
 * Ends the watches of gRPC's health service at shutdown. A load balancer never ends its
 * own, so the server would wait for it as long as for a call.
 */
final class HealthWatches implements ServerInterceptor, SmartLifecycle {

	private final Set<Watch<?, ?>> open = ConcurrentHashMap.newKeySet();

	private volatile boolean running;

	@Override
	public <Q, R> ServerCall.Listener<Q> interceptCall(ServerCall<Q, R> call, Metadata headers,
			ServerCallHandler<Q, R> next) {
		if (!call.getMethodDescriptor().getFullMethodName().equals(HealthGrpc.getWatchMethod().getFullMethodName())) {
			return next.startCall(call, headers);
		}
		Watch<Q, R> watch = new Watch<>(call);
		this.open.add(watch);
		Context.current().addListener(ended -> this.open.remove(watch), Runnable::run);
		return next.startCall(watch, headers);
	}

	@Override
	public void start() {
		this.running = true;
	}

	@Override
	public void stop() {
		this.running = false;
		this.open.forEach(watch -> watch.close(Status.UNAVAILABLE.withDescription("The server is shutting down."),
				new Metadata()));
	}

	@Override
	public boolean isRunning() {
		return this.running;
	}

	@Override
	public int getPhase() {
		return ShutdownPeriod.PHASE;
	}

	/** The health service goes on writing from its own threads, which gRPC forbids. */
	private static final class Watch<Q, R> extends SimpleForwardingServerCall<Q, R> {

		private boolean closed;

		Watch(ServerCall<Q, R> call) {
			super(call);
		}

		@Override
		public synchronized void sendHeaders(Metadata headers) {
			if (!this.closed) {
				super.sendHeaders(headers);
			}
		}

		@Override
		public synchronized void sendMessage(R message) {
			if (!this.closed) {
				super.sendMessage(message);
			}
		}

		@Override
		public synchronized void close(Status status, Metadata trailers) {
			if (!this.closed) {
				this.closed = true;
				super.close(status, trailers);
			}
		}

	}

}
