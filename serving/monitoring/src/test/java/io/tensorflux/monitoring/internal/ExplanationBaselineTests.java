package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.types.TString;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.explain.spi.ExplainedValue;
import io.tensorflux.explain.spi.Explainer;
import io.tensorflux.monitoring.LoggedCall;
import io.tensorflux.monitoring.spi.DriftBaseline;
import io.tensorflux.monitoring.spi.DriftOptions;
import io.tensorflux.monitoring.spi.RecordedCalls;
import io.tensorflux.monitoring.spi.RequestLogOptions;
import io.tensorflux.serving.Explanation;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.LoadedVersion;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Where an explanation's baseline comes from, and that monitoring sees no mixture. */
class ExplanationBaselineTests extends MonitoredModelTest {

	private static final String ROW = "{\"amount\":%s,\"country\":\"%s\",\"card_age_days\":%s,\"online\":%s,\"history\":[%s]}";

	private static String payment(double amount, String country, long age, boolean online) {
		return ROW.formatted(amount, country, age, online, "0,".repeat(15) + 2);
	}

	/** The medians are 1050.5 and 7050, and the commonest country is no known one. */
	private static List<String> traffic() {
		return IntStream.rangeClosed(1, 100)
			.mapToObj(i -> payment(1000.5 + i, (i <= 60) ? "secret" : "FR", 7000 + i, i > 20))
			.toList();
	}

	@Test
	void aShippedRowComesBeforeTheDriftBaseline() throws IOException {
		copy("payment_risk", 1, Map.of("explanation-baseline.json", payment(40, "DE", 700, false)));
		start(monitoring -> {
		});
		writeDriftBaseline();
		assertBaselineIs(payment(40, "DE", 700, false));
	}

	@Test
	void eachVersionHasItsOwnAndOneThatLosesItIsHeldBack() throws IOException {
		copy("payment_risk", 1, Map.of("explanation-baseline.json", payment(40, "DE", 700, false)));
		start(monitoring -> {
		});
		assertBaselineIs(payment(40, "DE", 700, false));
		copy("payment_risk", 2, Map.of("explanation-baseline.json", "{\"amount\": 1}"));
		soon().untilAsserted(() -> assertThat(this.repository.status())
			.anyMatch(status -> status.detail().contains("explanations lose their baseline")));
		copy("payment_risk", 3, Map.of("explanation-baseline.json", payment(1, "FR", 2, true)));
		awaitServed(3);
		assertBaselineIs(payment(1, "FR", 2, true));
		assertThat(explain(payment(1, "FR", 2, true)).version()).isEqualTo(3);
	}

	@Test
	void aShippedDriftBaselineGivesMediansAndCommonestValues() throws IOException {
		copy("payment_risk", 1, Map.of());
		start(monitoring -> {
		});
		assertThatThrownBy(() -> explain(payment(1, "DE", 1, true))).hasMessageContaining("has no baseline");
		writeDriftBaseline();
		assertBaselineIs(payment(1050.5, "secret", 7050, true));
	}

	@Test
	void theFirstTrafficGivesNoCallersValueAwayAndSeesNoMixture() throws IOException {
		copy("payment_risk", 1, Map.of());
		List<LoggedCall> logged = new CopyOnWriteArrayList<>();
		start(monitoring -> {
			monitoring.enableDrift("m", new DriftOptions(100, Set.of(), Set.of()));
			monitoring.enableRequestLog("m", new RequestLogOptions(1, Set.of(), null, 2048, 2), logged::add,
					observation -> null);
		});
		assertThatThrownBy(() -> explain(payment(1, "DE", 1, true))).hasMessageContaining("has no baseline");
		model().call(Rows.join(traffic().stream().map(this::read).toList(), Tensor::stack));
		soon().ignoreExceptions().untilAsserted(() -> assertBaselineIs(payment(1050, "FR", 7050, true)));
		for (int i = 0; i < 10; i++) {
			explain(payment(1, "DE", 1, false));
		}
		model().call(read(payment(1, "DE", 1, false)).map(Rows::asBatch));
		soon().until(() -> logged.size() >= 2);
		assertThat(logged).hasSize(2);
		assertThat(this.monitoring.driftOf("m").get(0).features()).isEmpty();
	}

	@ParameterizedTest
	@ValueSource(strings = { "\"secret\"", "secret" })
	void noErrorQuotesTheVersionsBaseline(String baseline) throws IOException {
		export(1,
				maker -> maker.define("parse")
					.input("x", DType.STRING, -1)
					.body((tf, in) -> tf.strings.toNumber(in.<TString>get(0))));
		Files.writeString(
				Files.createDirectories(this.scratch.resolve("m/1/assets.extra")).resolve("explanation-baseline.json"),
				baseline.equals("secret") ? "[[\"secret\"], 1]" : baseline);
		start(monitoring -> {
		});
		assertThatThrownBy(() -> explain("\"1\"")).hasMessageContaining("baseline")
			.hasMessageNotContaining("secret")
			.hasNoCause();
	}

	private void writeDriftBaseline() throws IOException {
		try (Lease<ModelVersion> version = VersionSelector.DEFAULT.lease(this.repository.model("m"))) {
			DriftBaseline baseline = DriftBaseline.create();
			RecordedCalls.at(Files.write(this.scratch.resolve("rows.jsonl"), traffic()))
				.addTo(baseline, (LoadedVersion) version.get());
			Path file = this.scratch.resolve("m/1").resolve(RecordedCalls.BASELINE_FILE);
			Files.createDirectories(file.getParent());
			Files.write(file, baseline.toJson());
		}
	}

	private void assertBaselineIs(String row) {
		assertThat(explain(row).attributions()).hasSize(20)
			.allSatisfy((feature, share) -> assertThat(share).as(feature).isZero());
	}

	private Tensors read(String row) {
		return Explainer.readBaseline(JsonBody.of(row.getBytes(StandardCharsets.UTF_8)),
				InputSpecs.of(model().signature().inputs()));
	}

	private Explanation<Tensors> explain(String row) {
		List<Explanation<Tensors>> found = new ArrayList<>();
		try (Lease<GraphFunction> version = CallTarget.of(model()).lease()) {
			Explainer.of(version.get(), null, ExplainedValue.USUAL)
				.explainAll(List.of(CallInput.row(read(row))), CallOptions.streamed(), System.nanoTime(), found::add);
		}
		return found.get(0);
	}

}
