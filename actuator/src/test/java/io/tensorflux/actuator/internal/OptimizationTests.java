package io.tensorflux.actuator.internal;

import java.util.Base64;
import java.util.Set;

import io.micrometer.core.instrument.search.MeterNotFoundException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

import io.tensorflux.Backend;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.spi.Precision;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

/** What the actuator says of the rewrites and their audits. */
class OptimizationTests {

	@AutoClose
	private static final MonitoredApplication APP = new MonitoredApplication();

	private static JsonNode serve(String model, String folder, boolean optimize, Backend backend, Precision precision) {
		APP.serve(model, folder, new AdmissionOptions(false, AdmissionOptions.DEFAULTS.tolerance(), true, Set.of(),
				optimize, backend, precision));
		return report(model);
	}

	private static JsonNode report(String model) {
		return APP.get("models/" + model).is(200).json().at("/versions/0/signatures/serving_default/optimization");
	}

	@Test
	void eachModelIsRewrittenAsItsOptionsSay() {
		assertThat(serve("plain", "optimizer/convolutional", false, null, Precision.FLOAT32).at("/notes/0").asString())
			.isEqualTo("optimize.enabled is false");
		JsonNode fast = serve("fast", "optimizer/convolutional", true, Backend.TENSORFLOW, Precision.FLOAT32);
		assertThat(fast.at("/rewrites/batch norms and scales folded").asInt()).isEqualTo(5);
		assertThat(fast.get("deviation").asDouble()).isLessThan(1e-4);
	}

	@Test
	void aDisagreementInTheAuditShowsInAMeterAndInTheReport() {
		assertThat(
				serve("m", "outcomes/rounds_real_calls", true, Backend.TENSORFLOW, Precision.FLOAT32).get("rewritten")
					.asBoolean())
			.isTrue();
		// An Example whose feature x is [1.7e9, 1.7e9 + 128].
		Tensor example = Tensor
			.ofByteStrings(new byte[][] { Base64.getDecoder().decode("ChMKEQoBeBIMEgoKCOKnyk7jp8pO") });
		GraphFunction model = APP.repository.model("m").function();
		model.call(example);
		await().ignoreException(MeterNotFoundException.class)
			.until(() -> APP.meters.get("tensorflux.audits")
				.tags("model", "m", "outcome", "disagreed")
				.counter()
				.count() == 1);
		assertThat(report("m").at("/notes/0").asString()).contains("retired");
		assertThat(model.call(example).single().toDoubleArray()[0]).isCloseTo(128.0 / 60, within(1e-5));
	}

}
