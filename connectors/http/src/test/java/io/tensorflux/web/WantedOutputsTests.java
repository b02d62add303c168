package io.tensorflux.web;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class WantedOutputsTests {

	@ParameterizedTest
	@EnumSource(TestServer.class)
	void anOutputThatIsNotAskedForDoesNotCountTowardsTheLimit(TestServer server) {
		TestClient http = server.client("patient");
		String request = """
				{"inputs":[{"name":"x","datatype":"FP32","shape":[2,4],"data":[1,1,1,1,0,0,0,2]}],"outputs":[{"name":"%s"}]}""";
		http.post("/v2/models/encoder/infer", request.formatted("embedding"))
			.is(200, "[4.0,4.0,4.0,4.0,2.0,2.0,2.0,2.0]");
		http.post("/v2/models/encoder/infer", request.formatted("hidden")).is(413, "max-response-size");
	}

}
