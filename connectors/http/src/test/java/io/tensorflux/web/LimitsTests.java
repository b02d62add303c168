package io.tensorflux.web;

import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** The routes under a base path, and with tight limits. */
@ParameterizedClass
@EnumSource(TestServer.class)
class LimitsTests {

	private static final String ECHO = "/v1/models/echo";

	private final TestServer server;

	private final TestClient http;

	LimitsTests(TestServer server) {
		this.server = server;
		this.http = server.client("tight");
	}

	@AfterEach
	void everyRequestGivesItsMemoryBack() {
		await().until(() -> this.server.bytesInFlight("tight") == 0);
	}

	@Test
	void theBasePathAndReadinessApply() {
		this.http.get("/v1/openapi.json").is(200, "\"url\":\"/tight\"");
		this.http.get("/v2/health/live").is(200);
		this.http.get("/v2/health/ready").is(400, "not ready");
	}

	@Test
	void modelsAreUnloadedAndLoadedOnRequest() {
		this.http.post("/v2/repository/models/echo/unload", "").is(200);
		this.http.post(ECHO + ":predict", "{\"instances\":[[1]]}").is(404);
		this.http.get("/v2/models/echo/ready").is(400);
		this.http.post("/v2/repository/index", "").is(200, "UNAVAILABLE");
		this.http.post("/v2/repository/models/echo/load", "").is(200);
		this.http.post(ECHO + ":predict", "{\"instances\":[[1]]}").is(200);
		this.http.post("/v2/repository/models/absent/load", "").is(404);
	}

	@Test
	void eachLimitHasItsRefusal() throws IOException {
		this.http.post(ECHO + ":predict", "{\"inputs\":[[[[1]]]]}").is(400, "max-rank");
		this.http.post(ECHO + ":predict", "{\"other\":" + "[".repeat(9)).is(400, "max-nesting");
		this.http.post(ECHO + ":predict", "{\"inputs\":[[" + "1".repeat(21) + "]]}").is(400, "max-number-length");
		this.http.post(ECHO + ":predict", "{\"inputs\":[[" + "1,".repeat(30_000) + "1]]}")
			.is(413, "max-bytes-in-flight");
		this.http.post(ECHO + ":predict", TestClient.gzip(new byte[10 << 20]), "Content-Encoding", "gzip")
			.is(413, "inflated");
		this.http.post(ECHO + ":stream", " ".repeat(110_000) + "[1]\n[2]")
			.is(200, "{\"line\":1,\"error\":\"The line is larger", "[2.0]");
		try (Socket declared = this.http.open(ECHO + ":predict", "Content-Length: 999999999")) {
			assertThat(TestClient.readUntil(declared, "max-body-size")).startsWith("HTTP/1.1 413");
		}
	}

	@Test
	void othersWaitTheirTurnForMemoryAndStreams() throws Exception {
		try (Socket slow = this.http.open(ECHO + ":predict", "Content-Length: 100000")) {
			slow.getOutputStream().write(new byte[99_000]);
			await().until(() -> this.server.bytesInFlight("tight") == 100_000);
			assertThat(this.http.post(ECHO + ":predict", " ".repeat(99_000))
				.is(503, "Other requests")
				.header("Retry-After")).isEqualTo("1");
			await().until(() -> {
				boolean answered = slow.getInputStream().available() > 0;
				if (!answered && this.server == TestServer.WEBMVC_ON_TOMCAT) {
					// A servlet looks at the clock only when more of the body arrives.
					slow.getOutputStream().write(0);
				}
				return answered;
			});
			assertThat(TestClient.readUntil(slow, "web.timeout")).startsWith("HTTP/1.1 408");
		}
		try (Socket stream = this.http.open(ECHO + ":stream", "Transfer-Encoding: chunked")) {
			TestClient.chunk(stream, "[1]\n".getBytes(StandardCharsets.UTF_8));
			TestClient.readUntil(stream, "prediction");
			this.http.post(ECHO + ":stream", "[1]").is(503, "max-streams");
		}
		await().untilAsserted(() -> this.http.post(ECHO + ":stream", "[1]").is(200));
	}

}
