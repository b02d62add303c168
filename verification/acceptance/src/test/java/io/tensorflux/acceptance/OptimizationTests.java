package io.tensorflux.acceptance;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.search.MeterNotFoundException;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

/** The properties of the rewrites, and what the actuator says of them. */
class OptimizationTests {

	@Test
	void eachModelIsRewrittenAsItsPropertiesSay() {
		String location = ".location=../../testdata/optimizer/convolutional";
		try (App app = new App("reactive", "tensorflux.optimize.enabled=false", "tensorflux.models.plain" + location,
				"tensorflux.models.fast" + location, "tensorflux.models.fast.optimize.enabled=true",
				"tensorflux.models.fast.optimize.backend=tensorflow",
				"tensorflux.models.narrow.location=../../testdata/optimizer/doubles",
				"tensorflux.models.narrow.optimize.enabled=true",
				"tensorflux.models.narrow.optimize.precision=bfloat16")) {
			assertThat(report(app, "plain").at("/notes/0").asString()).isEqualTo("optimize.enabled is false");
			assertThat(report(app, "fast").at("/rewrites/batch norms and scales folded").asInt()).isEqualTo(5);
			assertThat(report(app, "fast").get("deviation").asDouble()).isLessThan(1e-4);
			assertThat(report(app, "narrow").get("notes").toString())
				.contains("bfloat16 is not used, since TensorFlow converted no op");
		}
	}

	@Test
	void aDisagreementInTheAuditShowsInAMeterAndInTheReport() {
		try (App app = new App("reactive", "tensorflux.optimize.backend=tensorflow",
				"tensorflux.models.m.location=../../testdata/outcomes/rounds_real_calls")) {
			assertThat(report(app, "m").get("rewritten").asBoolean()).isTrue();
			// An Example whose feature x is [1.7e9, 1.7e9 + 128].
			String request = "{\"instances\": [{\"b64\": \"ChMKEQoBeBIMEgoKCOKnyk7jp8pO\"}]}";
			app.http.post("/v1/models/m:predict", request).is(200);
			MeterRegistry meters = app.beans.getBean(MeterRegistry.class);
			await().ignoreException(MeterNotFoundException.class)
				.until(() -> meters.get("tensorflux.audits")
					.tags("model", "m", "outcome", "disagreed")
					.counter()
					.count() == 1);
			assertThat(report(app, "m").at("/notes/0").asString()).contains("retired");
			assertThat(app.http.post("/v1/models/m:predict", request).is(200).json().at("/predictions/0/0").asDouble())
				.isCloseTo(128.0 / 60, within(1e-5));
		}
	}

	private static JsonNode report(App app, String model) {
		return app.http.get("/actuator/tensorflow/models/" + model)
			.is(200)
			.json()
			.at("/versions/0/signatures/serving_default/optimization");
	}

}
