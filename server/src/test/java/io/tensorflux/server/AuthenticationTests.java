package io.tensorflux.server;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpServer;
import io.grpc.Status;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.http.HttpStatus;

import static org.assertj.core.api.Assertions.assertThat;

@ExtendWith(OutputCaptureExtension.class)
class AuthenticationTests {

	private static final String JWT = "spring.security.oauth2.resourceserver.jwt.";

	private static final String KEY = "Bearer first-secret";

	private static final String PREDICT = "/v1/models/echo:predict";

	private static final String ROWS = "{\"instances\": [[1.5]]}";

	private static final AtomicBoolean ISSUER_IS_UP = new AtomicBoolean(true);

	private static RSAKey signingKey;

	private static HttpServer issuer;

	private static RunningServer server;

	@BeforeAll
	static void start() throws Exception {
		signingKey = new RSAKeyGenerator(2048).keyID("one").generate();
		issuer = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
		issuer.createContext("/", exchange -> {
			byte[] body = (exchange.getRequestURI().getPath().equals("/keys") ? new JWKSet(signingKey).toString()
					: "{\"issuer\": \"%1$s\", \"jwks_uri\": \"%1$s/keys\"}".formatted(issuerUri()))
				.getBytes(StandardCharsets.UTF_8);
			exchange.getResponseHeaders().set("Content-Type", "application/json");
			exchange.sendResponseHeaders(ISSUER_IS_UP.get() ? 200 : 500, body.length);
			exchange.getResponseBody().write(body);
			exchange.close();
		});
		issuer.start();
		server = RunningServer.start("--tensorflux.security.api-keys=first-secret,second.sec.ret",
				"--" + JWT + "issuer-uri=" + issuerUri(), "--" + JWT + "audiences=models",
				"--logging.level.io.grpc.netty=debug", "--logging.level.io.grpc.netty.NettyClientHandler=info",
				"--management.endpoint.health.probes.add-additional-paths=true",
				"--management.endpoints.web.exposure.include=*", "--management.endpoint.env.show-values=always",
				"--management.endpoint.configprops.show-values=always");
	}

	@AfterAll
	static void stop(CapturedOutput log) {
		server.close();
		issuer.stop(0);
		assertThat(log).doesNotContain("first-secret", "second.sec.ret", "generated security password");
	}

	private static String issuerUri() {
		return "http://127.0.0.1:" + issuer.getAddress().getPort();
	}

	private static JWTClaimsSet.Builder claims() {
		return new JWTClaimsSet.Builder().issuer(issuerUri())
			.audience("models")
			.expirationTime(Date.from(Instant.now().plusSeconds(3600)));
	}

	private static String signed(JWTClaimsSet.Builder claims, RSAKey key) throws JOSEException {
		SignedJWT token = new SignedJWT(new JWSHeader.Builder(JWSAlgorithm.RS256).keyID("one").build(), claims.build());
		token.sign(new RSASSASigner(key));
		return "Bearer " + token.serialize();
	}

	@Test
	void eachKeyAndAValidTokenOpenBothProtocols() throws Exception {
		for (String header : List.of(KEY, "bearer  second.sec.ret", signed(claims(), signingKey),
				signed(claims().subject("someone").claim("scope", "read"), signingKey))) {
			HttpResponse<String> reply = server.send(null, "server", PREDICT, ROWS, "Authorization", header);
			assertThat(reply.body()).contains("1.5");
			assertThat(reply.headers().map().keySet()).isSubsetOf("content-length", "content-type", "date",
					"tensorflux-model-version");
			assertThat(server.send(null, "server", "/v1/models/echo:stream", "[2.5]\n", "Authorization", header).body())
				.contains("2.5");
			assertThat(server.call(null, RunningServer.METADATA, header)).isEqualTo(Status.Code.OK);
		}
	}

	@Test
	void anythingElseIsRefusedInTheProtocolsForm() throws Exception {
		for (String header : List.of("Bearer", "Bearer first-secre", "Bearer first-secrets", "Bearer FIRST-SECRET",
				"first-secret", "Basic first-secret", "Bearer a.b.c", "Bearer ..",
				"Bearer " + new PlainJWT(claims().build()).serialize(),
				signed(claims(), new RSAKeyGenerator(2048).generate()), signed(claims().audience("other"), signingKey),
				signed(claims().issuer("other"), signingKey),
				signed(claims().expirationTime(Date.from(Instant.EPOCH.plusSeconds(9))), signingKey))) {
			HttpResponse<String> reply = server.send(null, "server", PREDICT, ROWS, "Authorization", header);
			assertThat(reply.statusCode()).as(header).isEqualTo(401);
			assertThat(reply.headers().firstValue("WWW-Authenticate")).hasValue("Bearer");
			assertThat(reply.body()).startsWith("{\"error\":").doesNotContain("secre");
			assertThat(server.call(null, RunningServer.METADATA, header)).isEqualTo(Status.Code.UNAUTHENTICATED);
		}
	}

	@ParameterizedTest
	@ValueSource(strings = { "/v1/models/echo", "/v1/models/echo/metadata", "/v1/openapi.json", "/v2",
			"/v2/models/echo/ready", "/v2/health/ready/../../models/echo", "/v1/models/echo?access_token=first-secret",
			"/unknown" })
	void loopbackNeedsAKeyForAllButTheActuator(String path) throws Exception {
		server.get(path).is(401, "Authorization: Bearer KEY");
	}

	@ParameterizedTest
	@ValueSource(strings = { "tensorflow.serving.PredictionService/Predict",
			"tensorflow.serving.ModelService/GetModelStatus", "inference.GRPCInferenceService/ModelStreamInfer",
			"inference.GRPCInferenceService/RepositoryIndex",
			"grpc.reflection.v1.ServerReflection/ServerReflectionInfo" })
	void streamsAndReflectionNeedAKeyToo(String method) throws Exception {
		assertThat(server.call(null, method, null)).isEqualTo(Status.Code.UNAUTHENTICATED);
		assertThat(server.call(null, method, KEY)).isNotEqualTo(Status.Code.UNAUTHENTICATED);
	}

	@Test
	void theRefusalComesBeforeTheBody() throws Exception {
		try (Socket socket = new HttpCaller(server.port("server")).open(PREDICT, "Content-Length: 1000000")) {
			assertThat(new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8))
				.readLine()).contains(" 401");
		}
	}

	@Test
	void probesAndPrometheusStayOpen() throws Exception {
		for (String path : List.of("/actuator/health", "/actuator/health/readiness", "/livez", "/v2/health/live",
				"/v2/health/ready", "/actuator/prometheus")) {
			server.get(path, "Via", "proxy").is(200);
			server.get(path, "Via", "proxy", "Authorization", "Bearer stale").is(200);
		}
		for (String method : List.of("grpc.health.v1.Health/Check", "inference.GRPCInferenceService/ServerLive",
				"inference.GRPCInferenceService/ServerReady")) {
			assertThat(server.call(null, method, null)).isEqualTo(Status.Code.OK);
		}
	}

	@Test
	void theActuatorTakesAKeyATokenOrLoopback() throws Exception {
		server.get("/actuator/tensorflow/models").is(200, "echo");
		server.get("/actuator/tensorflow/models", "Via", "proxy").is(401);
		assertThat(server.get("/actuator/health", "Via", "proxy").text()).doesNotContain("echo");
		for (String header : List.of(KEY, signed(claims(), signingKey))) {
			server.get("/actuator/tensorflow/models", "Via", "proxy", "Authorization", header).is(200, "echo");
			server.get("/actuator/health", "Via", "proxy", "Authorization", header).is(200, "echo");
		}
	}

	@ParameterizedTest
	@ValueSource(strings = { "/actuator/env", "/actuator/configprops" })
	void noKeyIsShownEvenWhereValuesAre(String path) throws Exception {
		assertThat(server.get(path).is(200, "tensorflux.security").text()).doesNotContain("first-secret");
	}

	@Test
	void anIssuerThatIsDownRefusesTokensUntilItIsBack(CapturedOutput log) {
		configured(JWT + "issuer-uri", issuerUri()).run(context -> {
			BearerAuthenticator authenticator = context.getBean(BearerAuthenticator.class);
			String token = signed(claims(), signingKey);
			ISSUER_IS_UP.set(false);
			try {
				assertThat(authenticator.judge(token).status()).isEqualTo(HttpStatus.SERVICE_UNAVAILABLE);
				assertThat(authenticator.judge(token).status()).isEqualTo(HttpStatus.SERVICE_UNAVAILABLE);
				assertThat(authenticator.judge(KEY).status()).isEqualTo(HttpStatus.UNAUTHORIZED);
			}
			finally {
				ISSUER_IS_UP.set(true);
			}
			assertThat(authenticator.judge(token).passes()).isTrue();
			assertThat(log).containsOnlyOnce("Tokens cannot be checked");
		});
	}

	@ParameterizedTest
	@ValueSource(strings = { "TENSORFLUX_SECURITY_API_KEYS", "TENSORFLUX_SECURITY_APIKEYS",
			"TENSORFLUX_SECURITY_APIKEYS_0", "tensorflux.security.apiKeys[0]" })
	void keysMayComeInAnyOfSpringsForms(String name) {
		configured(name, "first-secret").run(context -> {
			assertThat(context.getBean(BearerAuthenticator.class).judge(KEY).passes()).isTrue();
			assertThat(context.getBean(BearerAuthenticator.class).judge("Bearer a.b.c").passes()).isFalse();
		});
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', textBlock = """
			tensorflux.security.api-keys                           | ''             | holds no key
			TENSORFLUX_SECURITY_API_KEYS                           | ''             | holds no key
			tensorflux.security.api-keys                           | secret,        | Key 2
			tensorflux.security.api-keys                           | my secret      | no header can carry
			tensorflux.security.api-keys                           | ${NO_SUCH_KEY} | placeholder
			tensorflux.security.api-keys[1]                        | secret         | api-keys
			tensorflux.security.api-key                            | secret         | api-key is unknown
			TENSORFLUX_SECURITY_APIKEY                             | secret         | apikey is unknown
			spring.security.user.password                          | secret         | cannot honour spring.security.user
			spring.security.oauth2.resourceserver.jwt.issuer-url   | secret         | issuer-url is unknown
			spring.security.oauth2.resourceserver.jwt.issuer-uri   | ''             | who signs
			spring.security.oauth2.resourceserver.jwt.issuer-uri   | secret         | is no URL
			spring.security.oauth2.resourceserver.jwt.audiences    | models         | who signs
			SPRING_SECURITY_OAUTH2_RESOURCE_SERVER_JWT_ISSUER_URI  | secret         | is unknown
			""")
	void aSettingThatWouldLeaveTheServerOpenStopsStartUp(String name, String value, String message) {
		configured(name, value).run(context -> assertThat(context).getFailure()
			.hasMessageContaining(message)
			.hasMessageNotContaining("secret")
			.hasNoCause());
	}

	private static ApplicationContextRunner configured(String name, String value) {
		return new ApplicationContextRunner().withUserConfiguration(AuthenticationConfiguration.class)
			.withInitializer(context -> {
				context.getEnvironment()
					.getPropertySources()
					.addFirst(name.contains(".") ? new MapPropertySource("test", Map.of(name, value))
							: new SystemEnvironmentPropertySource("test-systemEnvironment", Map.of(name, value)));
				ConfigurationPropertySources.attach(context.getEnvironment());
			});
	}

}
