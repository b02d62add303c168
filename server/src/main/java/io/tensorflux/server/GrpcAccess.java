package io.tensorflux.server;

import java.util.Set;

import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;

import org.springframework.http.HttpStatus;

/**
 * Ends a gRPC call without a key or token before it has asked for a message. gRPC runs
 * interceptors off its event loops, so this one may wait for an issuer.
 */
record GrpcAccess(BearerAuthenticator authenticator) implements ServerInterceptor {

	private static final Metadata.Key<String> AUTHORIZATION = Metadata.Key.of("authorization",
			Metadata.ASCII_STRING_MARSHALLER);

	private static final Set<String> PROBES = Set.of("grpc.health.v1.Health/Check", "grpc.health.v1.Health/Watch",
			"inference.GRPCInferenceService/ServerLive", "inference.GRPCInferenceService/ServerReady");

	@Override
	public <Q, R> ServerCall.Listener<Q> interceptCall(ServerCall<Q, R> call, Metadata headers,
			ServerCallHandler<Q, R> next) {
		Verdict verdict = PROBES.contains(call.getMethodDescriptor().getFullMethodName()) ? Verdict.PASS
				: this.authenticator.judge(headers.get(AUTHORIZATION));
		if (verdict.passes()) {
			return next.startCall(call, headers);
		}
		Status status = (verdict.status() == HttpStatus.UNAUTHORIZED) ? Status.UNAUTHENTICATED : Status.UNAVAILABLE;
		call.close(status.withDescription(verdict.reason()), new Metadata());
		return new ServerCall.Listener<>() {
		};
	}

}
