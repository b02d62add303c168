package io.tensorflux.acceptance;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicInteger;

import io.grpc.ChannelCredentials;
import io.grpc.ClientInterceptors;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.grpc.server.GlobalServerInterceptor;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;
import org.springframework.grpc.server.security.AuthenticationProcessInterceptor;
import org.springframework.grpc.server.security.GrpcSecurity;
import org.springframework.security.config.Customizer;

import io.tensorflux.kafka.JavaProcess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** What Spring gRPC and the ready server add around the services. */
class GrpcWiringTests {

	private static final String LIVE = "inference.GRPCInferenceService/ServerLive";

	private static final AtomicInteger INTERCEPTED = new AtomicInteger();

	@Test
	void noPortOpensUntilItIsEnabled() {
		try (App app = new App("reactive")) {
			assertThat(app.beans.getBeanNamesForType(GrpcServerLifecycle.class)).isEmpty();
		}
	}

	@Test
	void theApplicationsTlsSecurityAndInterceptorsApply(@TempDir Path folder) throws Exception {
		Path keys = folder.resolve("keys.p12");
		assertThat(new ProcessBuilder(Path.of(JavaProcess.JAVA).resolveSibling("keytool").toString(), "-genkeypair",
				"-keyalg", "EC", "-dname", "CN=test", "-ext", "san=ip:127.0.0.1", "-keystore", keys.toString(),
				"-storepass", "password")
			.start()
			.waitFor()).isZero();
		String bundle = "spring.ssl.bundle.jks.test.";
		try (App app = new App("servlet", Guarded.class, "tensorflux.grpc.enabled=true", "spring.grpc.server.port=0",
				"spring.grpc.server.ssl.bundle=test", bundle + "keystore.location=" + keys.toUri(),
				bundle + "keystore.password=password", bundle + "truststore.location=" + keys.toUri(),
				bundle + "truststore.password=password")) {
			int port = app.bean(GrpcServerLifecycle.class).getPort();
			ChannelCredentials tls = TlsChannelCredentials.newBuilder()
				.trustManager(app.bean(SslBundles.class).getBundle("test").getManagers().getTrustManagers())
				.build();
			assertThat(call(port, tls, LIVE, "user:secret")).containsExactly(8, 1);
			assertThat(INTERCEPTED).hasPositiveValue();
			assertThatThrownBy(() -> call(port, tls, LIVE, "user:wrong")).hasMessageContaining("UNAUTHENTICATED");
			assertThatThrownBy(() -> call(port, InsecureChannelCredentials.create(), LIVE, "user:secret"))
				.hasMessageContaining("UNAVAILABLE");
			assertThat(app.beans.getEnvironment().getProperty("spring.grpc.server.address")).isEqualTo("127.0.0.1");
		}
	}

	static byte[] call(int port, ChannelCredentials credentials, String method, String user) {
		ManagedChannel channel = Grpc.newChannelBuilderForAddress("127.0.0.1", port, credentials).build();
		Metadata headers = new Metadata();
		headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER),
				"Basic " + Base64.getEncoder().encodeToString(user.getBytes(StandardCharsets.UTF_8)));
		try {
			return ClientCalls.blockingUnaryCall(
					ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers)),
					RawGrpc.unary(method), io.grpc.CallOptions.DEFAULT, new byte[0]);
		}
		finally {
			channel.shutdownNow();
		}
	}

	static class Guarded {

		@Bean
		@GlobalServerInterceptor
		AuthenticationProcessInterceptor grpcAuthentication(GrpcSecurity grpc) throws Exception {
			return grpc.authorizeRequests(requests -> requests.allRequests().authenticated())
				.httpBasic(Customizer.withDefaults())
				.build();
		}

		@Bean
		@GlobalServerInterceptor
		ServerInterceptor counter() {
			return new ServerInterceptor() {

				@Override
				public <Q, R> ServerCall.Listener<Q> interceptCall(ServerCall<Q, R> call, Metadata headers,
						ServerCallHandler<Q, R> next) {
					INTERCEPTED.incrementAndGet();
					return next.startCall(call, headers);
				}

			};
		}

	}

}
