package io.tensorflux.acceptance;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

import com.google.protobuf.ByteString;
import io.grpc.ChannelCredentials;
import io.grpc.ClientInterceptors;
import io.grpc.DecompressorRegistry;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;

import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.boot.grpc.server.health.GrpcServerHealth;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.grpc.server.GlobalServerInterceptor;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;
import org.springframework.grpc.server.security.AuthenticationProcessInterceptor;
import org.springframework.grpc.server.security.GrpcSecurity;
import org.springframework.security.authorization.AuthorizationDecision;
import org.springframework.security.authorization.ReactiveAuthorizationManager;
import org.springframework.security.config.Customizer;

import io.tensorflux.kafka.JavaProcess;
import io.tensorflux.serving.ModelAuthorizationContext;

import static io.tensorflux.acceptance.GrpcClient.field;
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

	@ParameterizedTest
	@CsvSource({ "reactive,tf-serving,open-inference", "servlet,open-inference,tf-serving" })
	void eachProtocolHasASwitch(String stack, String web, String grpc) throws Exception {
		try (App app = new App(stack, "tensorflux.grpc.enabled=true", "spring.grpc.server.port=0",
				"tensorflux.web.protocols=" + web, "tensorflux.grpc.protocols=" + grpc,
				"tensorflux.models.echo.location=" + Models.TESTDATA.resolve("echo_f32"));
				GrpcClient client = new GrpcClient(app, "")) {
			boolean first = web.equals("tf-serving");
			String served = first ? "/v1/models/echo" : "/v2/models/echo";
			String off = first ? "/v2/models/echo" : "/v1/models/echo";
			app.http.get(served).is(200);
			app.http.get(off).is(404);
			app.http.get("/v2/health/live").is(first ? 404 : 200);
			app.http.post("/v1/models/echo:stream", "[1]").is(first ? 200 : 404);
			assertThat(app.http.get("/v1/openapi.json").is(200, served).text()).doesNotContain(off);
			String service = first ? GrpcClient.INFERENCE : GrpcClient.PREDICTION;
			String absent = first ? GrpcClient.PREDICTION : GrpcClient.INFERENCE;
			assertThat(client.status(first ? GrpcClient.MODELS + "/GetModelStatus" : LIVE, ByteString.EMPTY))
				.isEqualTo(Status.Code.UNIMPLEMENTED);
			assertThat(client.health(service)).isEqualTo(ServingStatus.SERVING);
			assertThatThrownBy(() -> client.health(absent)).hasMessageContaining("NOT_FOUND");
			BlockingClientCall<byte[], byte[]> reflection = client
				.stream("grpc.reflection.v1.ServerReflection/ServerReflectionInfo");
			assertThat(GrpcClient.exchange(reflection, field(7, "*"))).contains(service).doesNotContain(absent);
		}
	}

	@Test
	void healthFollowsReadinessAndNoOtherIndicator() {
		try (App app = new App("reactive", Unhealthy.class, "tensorflux.grpc.enabled=true", "spring.grpc.server.port=0",
				"spring.grpc.server.health.service.own.include=halted"); GrpcClient client = new GrpcClient(app, "")) {
			app.bean(GrpcServerHealth.class).update(app.bean(HealthStatusManager.class));
			List<String> services = List.of("", GrpcClient.PREDICTION, GrpcClient.MODELS, GrpcClient.INFERENCE);
			app.http.get("/actuator/health").is(503);
			assertThat(client.health("own")).isEqualTo(ServingStatus.NOT_SERVING);
			assertThat(services).map(client::health).containsOnly(ServingStatus.SERVING);
			AvailabilityChangeEvent.publish(app.beans, ReadinessState.REFUSING_TRAFFIC);
			assertThat(services).map(client::health).containsOnly(ServingStatus.NOT_SERVING);
			assertThat(app.bean(DecompressorRegistry.class).getAdvertisedMessageEncodings()).contains("gzip",
					"deflate");
		}
	}

	@Test
	void aRuleThatWouldNeverBeAskedStopsStartUp() {
		assertThatThrownBy(() -> new App("reactive", ReactiveRule.class))
			.hasStackTraceContaining("cannot guard models");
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

	static class Unhealthy {

		@Bean
		HealthIndicator halted() {
			return () -> Health.down().build();
		}

	}

	static class ReactiveRule {

		@Bean
		ReactiveAuthorizationManager<ModelAuthorizationContext> rule() {
			return (user, wanted) -> Mono.just(new AuthorizationDecision(false));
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
