package io.tensorflux.server;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

import io.grpc.Status;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.http.HttpStatus;
import org.springframework.mock.http.server.reactive.MockServerHttpRequest;
import org.springframework.mock.web.server.MockServerWebExchange;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * A real request can come only from loopback here, so a proxy's header makes it a
 * stranger's.
 */
class ActuatorAccessTests {

	private static final String GRAPH = "/actuator/tensorflow/models/hidden/graph";

	private static final String[] STRANGER = { "X-Forwarded-For", "127.0.0.1" };

	private static RunningServer server;

	@BeforeAll
	static void start() {
		server = RunningServer.start("--spring.main.cloud-platform=kubernetes",
				"--tensorflux.models.hidden.location=../testdata/models/echo_f32",
				"--tensorflux.models.hidden.exposed=false");
	}

	@AfterAll
	static void stop() {
		server.close();
	}

	@Test
	void withoutKeysTheModelsAreOpenAndNothingIsAdded() throws Exception {
		var reply = server.send(null, "server", "/v1/models/echo:predict", "{\"instances\": [[1.5]]}", "Authorization",
				"Bearer anything", "Via", "proxy");
		assertThat(reply.body()).contains("1.5");
		assertThat(reply.headers().map().keySet()).isSubsetOf("content-length", "content-type", "date",
				"tensorflux-model-version");
		assertThat(server.call(null, RunningServer.METADATA, "Bearer anything")).isEqualTo(Status.Code.OK);
		server.get("/unknown", STRANGER).is(404);
		assertThat(server.beans().getBeanDefinitionNames()).noneMatch(name -> name.contains(".security."));
	}

	@ParameterizedTest
	@CsvSource({ "127.0.0.1, 200", "::1, 200", "::ffff:127.0.0.1, 200", "192.0.2.7, 403", "2001:db8::7, 403" })
	void onlyLoopbackGetsIn(String address, int status) throws Exception {
		MockServerWebExchange exchange = MockServerWebExchange.from(MockServerHttpRequest.get(GRAPH)
			.remoteAddress(new InetSocketAddress(InetAddress.getByName(address), 1234)));
		new WebFluxAccessFilter(server.beans().getBean(HttpAccess.class)).filter(exchange, passed -> {
			passed.getResponse().setStatusCode(HttpStatus.OK);
			return passed.getResponse().setComplete();
		}).block();
		assertThat(exchange.getResponse().getStatusCode()).isEqualTo(HttpStatus.valueOf(status));
	}

	@ParameterizedTest
	@CsvSource({ "X-Forwarded-For, 127.0.0.1", "x-forwarded-for, 192.0.2.7", "Forwarded, for=127.0.0.1",
			"X-Forwarded-Proto, http", "X-Real-IP, 192.0.2.7", "Via, 1.1 proxy" })
	void aForwardedRequestIsNotLocal(String header, String value) throws Exception {
		server.get(GRAPH).is(200, "Placeholder");
		server.get(GRAPH, header, value).is(403, "{\"error\":", "only on loopback");
	}

	@ParameterizedTest
	@ValueSource(strings = { "/actuator", "/actuator/", "/actuator/metrics", "/%61ctuator/tensorflow/models",
			"/actuator/%74ensorflow/models", "/actuator;a=b/tensorflow;c/models", "/actuator/tensorflow/models/",
			"/actuator/tensorflow/../health" })
	void eachSpellingOfARouteIsGuarded(String path) throws Exception {
		server.get(path, STRANGER).is(403);
	}

	@ParameterizedTest
	@ValueSource(strings = { "//actuator/tensorflow/models", "/actuator//tensorflow/models",
			"/actuator/health/../tensorflow/models", "/actuator/health/%2e%2e/tensorflow/models",
			"/actuator/health/..;/tensorflow/models", "/actuator/prometheus/../tensorflow/models",
			"/v1/../actuator/tensorflow/models", "/./actuator/tensorflow/models", "/actuator%2Ftensorflow/models",
			"/ACTUATOR/tensorflow/models" })
	void noDetourLeadsToARoute(String path) throws Exception {
		HttpCaller.Answer answer = server.get(path, STRANGER);
		assertThat(answer.status()).isBetween(400, 404);
		assertThat(answer.text()).doesNotContain("hidden");
	}

	@Test
	void healthTellsAStrangerOnlyItsStatus() throws Exception {
		for (String path : List.of("/actuator/health", "/actuator/health/tensorflow")) {
			server.get(path).is(200, "hidden");
			assertThat(server.get(path, STRANGER).is(200, "UP").text()).doesNotContain("hidden", "details");
		}
		server.get("/actuator/prometheus", STRANGER).is(200);
	}

}
