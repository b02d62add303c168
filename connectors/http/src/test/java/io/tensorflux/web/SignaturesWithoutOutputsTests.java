package io.tensorflux.web;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A signature that is called for its effects runs once for each request, and never else.
 */
@ParameterizedClass
@EnumSource(TestServer.class)
class SignaturesWithoutOutputsTests {

	private static final String RESETTABLE = "/v1/models/resettable:predict";

	private final TestClient http;

	SignaturesWithoutOutputsTests(TestServer server) {
		this.http = server.client("patient");
	}

	@Test
	void eachRouteRunsIt() {
		this.http.post(RESETTABLE, "{\"inputs\":[1]}").is(200, "{\"outputs\":[6.0]}");
		this.http.post(RESETTABLE, "{\"signature_name\":\"reset\",\"inputs\":{}}").is(200, "{\"outputs\":{}}");
		this.http.post(RESETTABLE, "{\"inputs\":[1]}").is(200, "{\"outputs\":[1.0]}");
		this.http.post(RESETTABLE, "{\"signature_name\":\"bump\",\"instances\":[1,2]}").is(200, "{\"predictions\":[]}");
		this.http.post("/v1/models/resettable:stream?signature_name=bump", "10").is(200, "\"prediction\":{}");
		this.http.post(RESETTABLE, "{\"inputs\":[1]}").is(200, "{\"outputs\":[14.0]}");
		this.http.post(RESETTABLE, "{\"signature_name\":\"check\",\"inputs\":[-1]}").is(400, "not positive");
		this.http.post(RESETTABLE, "{\"signature_name\":\"nothing\"}").is(200, "{\"outputs\":{}}");
		this.http.get("/v1/models/resettable/metadata").is(200, "\"reset\"");

		this.http
			.post("/v2/models/accumulator/infer",
					"{\"inputs\":[{\"name\":\"x\",\"datatype\":\"FP32\",\"shape\":[1],\"data\":[2]}]}")
			.is(200, "\"outputs\":[]");
		this.http.post("/v1/models/accumulator:predict", "{\"signature_name\":\"add\",\"inputs\":[1]}")
			.is(200, "{\"outputs\":[8.0]}");
	}

}
