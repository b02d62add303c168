package io.tensorflux.acceptance;

import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

import static org.assertj.core.api.Assertions.assertThat;

/** The properties of the rewrites, and what the actuator says of them. */
class OptimizationTests {

	@Test
	void eachModelIsRewrittenAsItsPropertiesSay() {
		String location = ".location=../testdata/optimizer/convolutional";
		try (App app = new App("reactive", "tensorflux.optimize.enabled=false", "tensorflux.models.plain" + location,
				"tensorflux.models.fast" + location, "tensorflux.models.fast.optimize.enabled=true",
				"tensorflux.models.narrow" + location, "tensorflux.models.narrow.optimize.enabled=true",
				"tensorflux.models.narrow.optimize.precision=bfloat16", "tensorflux.models.narrow.tolerance=0.2")) {
			assertThat(report(app, "plain").at("/notes/0").asString()).isEqualTo("optimize.enabled is false");
			assertThat(report(app, "fast").at("/rewrites/batch norms and scales folded").asInt()).isEqualTo(5);
			assertThat(report(app, "fast").get("deviation").asDouble()).isLessThan(1e-4);
			assertThat(report(app, "narrow").toString()).containsAnyOf("\"precision\":\"bfloat16\"",
					"bfloat16 is not used");
		}
	}

	private static JsonNode report(App app, String model) {
		return app.http.get("/actuator/tensorflow/models/" + model)
			.is(200)
			.json()
			.at("/versions/0/signatures/serving_default/optimization");
	}

}
