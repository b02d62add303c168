package io.tensorflux.web;

import java.nio.file.Path;
import java.util.List;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

@ParameterizedClass
@EnumSource(TestServer.class)
class ExplainTests {

	private static final JsonNode PYTHON = JsonMapper.shared()
		.readTree(Path.of("../../testdata/explanations/shapley.json"));

	private static final String RISK = "/v1/models/payment_risk:explain";

	private static final String ECHO = "/v1/models/echo_i64:explain";

	private final TestServer server;

	private final TestClient http;

	ExplainTests(TestServer server) {
		this.server = server;
		this.http = server.client("plain");
	}

	@Test
	void givesPythonsValuesAndNamesTheVersion() {
		JsonNode twelve = PYTHON.get("twelve_features");
		TestClient.Answer answer = this.http
			.post(RISK,
					"{\"baseline\":%s,\"instances\":[%s,%s],\"output\":\"probability\",\"index\":0}"
						.formatted(twelve.get("baseline"), twelve.get("row"), PYTHON.at("/twenty_features/row")))
			.is(200);
		JsonNode exact = answer.json().at("/explanations/0");
		assertThat(answer.header("Tensorflux-Model-Version")).isEqualTo("1");
		assertThat(exact.propertyNames()).containsExactly("value", "baseline_value", "attributions", "output", "index",
				"version");
		assertThat(exact.get("value").asDouble()).isCloseTo(twelve.get("value").asDouble(), within(1e-6));
		twelve.get("attributions")
			.forEachEntry((feature, share) -> assertThat(exact.get("attributions").get(feature).asDouble())
				.isCloseTo(share.asDouble(), within(1e-6)));
		assertThat(answer.json().at("/explanations/1/errors")).hasSize(20);
		await().until(() -> this.server.bytesInFlight("plain") == 0);
	}

	@Test
	void takesVersionsLabelsAndFunctions() {
		for (String model : List.of("echo_i64/versions/1", "echo_i64/labels/stable", "twice")) {
			this.http.post("/v1/models/" + model + ":explain", "{\"instances\":[5],\"baseline\":5}")
				.is(200, "\"attributions\":{\"x\":0.0}");
		}
		this.http.post("/v1/models/echo_i64/versions/2:explain", "{\"instances\":[5],\"baseline\":5}").is(404);
		this.http.post("/v1/models/hasty:explain", "{\"instances\":[5],\"baseline\":5}").is(404);
		this.http.get("/v1/openapi.json").is(200, RISK, "baseline_value");
	}

	@Test
	void mistakesAreNamed() {
		this.http.post(ECHO, "{\"instances\":[5]}").is(400, "has no baseline", "explanation-baseline.json");
		this.http.post(ECHO, "{\"instances\":[5],\"baselines\":1}").is(400, "'baselines'");
		this.http.post(ECHO, "{\"instances\":[5],\"baseline\":\"a\"}").is(400, "In the baseline");
		this.http.post(ECHO, "{\"instances\":[5],\"baseline\":1,\"output\":\"z\"}").is(400, "'z'", "[y]");
		this.http.post(ECHO, "{\"instances\":[5,6],\"baseline\":1,\"index\":-1}").is(400, "Row 0", "index -1");
		this.http.post(ECHO, "{\"instances\":[5],\"baseline\":1,\"index\":99999999999}").is(400);
		this.http.post(ECHO, "{\"instances\":[5],\"baseline\":1,\"signature_name\":\"z\"}").is(400, "'z'");
		this.http.post(ECHO, "{\"instances\":[],\"baseline\":1}").is(400, "at least one row");
		this.http.post(ECHO, "{\"baseline\":1}").is(400, "instances");
		this.http.post("/v1/models/echo_str:explain", "{\"instances\":[\"a\"],\"baseline\":\"b\"}")
			.is(400, "no output of numbers");
		this.server.client("patient")
			.post("/v1/models/resettable:explain", "{\"signature_name\":\"bump\",\"instances\":[1],\"baseline\":0}")
			.is(400, "stateful");
	}

	@Test
	void keepsTheLimitsAndTheDeadline() {
		this.http.post(ECHO, "{\"baseline\":0,\"instances\":[" + "1,".repeat(1024) + "1]}").is(413, "limit of 1024");
		this.server.client("tight").post(ECHO, " ".repeat(101 << 10)).is(413);
		this.server.client("patient")
			.post("/v1/models/hasty:explain", "{\"instances\":[2000000000],\"baseline\":1}")
			.is(504, "deadline");
	}

}
