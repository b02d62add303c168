package io.tensorflux.acceptance;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A signature that is called for its effects runs once for each request, and never else.
 */
class SignaturesWithoutOutputsTests {

	private static final String RESETTABLE = "/v1/models/resettable:predict";

	@ParameterizedTest
	@ValueSource(strings = { "reactive", "servlet" })
	void eachRouteRunsIt(String stack) {
		try (App app = new App(stack, "tensorflux.repository.path=../../testdata/ordinary",
				"tensorflux.repository.quiet-period=0", "tensorflux.batching.enabled=true")) {
			Http http = app.http;
			http.post(RESETTABLE, "{\"inputs\":[1]}").is(200, "{\"outputs\":[6.0]}");
			http.post(RESETTABLE, "{\"signature_name\":\"reset\",\"inputs\":{}}").is(200, "{\"outputs\":{}}");
			http.post(RESETTABLE, "{\"inputs\":[1]}").is(200, "{\"outputs\":[1.0]}");
			http.post(RESETTABLE, "{\"signature_name\":\"bump\",\"instances\":[1,2]}").is(200, "{\"predictions\":[]}");
			http.post("/v1/models/resettable:stream?signature_name=bump", "10").is(200, "\"prediction\":{}");
			http.post(RESETTABLE, "{\"inputs\":[1]}").is(200, "{\"outputs\":[14.0]}");
			http.post(RESETTABLE, "{\"signature_name\":\"check\",\"inputs\":[-1]}").is(400, "not positive");
			http.post(RESETTABLE, "{\"signature_name\":\"nothing\"}").is(200, "{\"outputs\":{}}");
			http.get("/v1/models/resettable/metadata").is(200, "\"reset\"");

			http.post("/v2/models/accumulator/infer",
					"{\"inputs\":[{\"name\":\"x\",\"datatype\":\"FP32\",\"shape\":[1],\"data\":[2]}]}")
				.is(200, "\"outputs\":[]");
			http.post("/v1/models/accumulator:predict", "{\"signature_name\":\"add\",\"inputs\":[1]}")
				.is(200, "{\"outputs\":[8.0]}");
		}
	}

}
