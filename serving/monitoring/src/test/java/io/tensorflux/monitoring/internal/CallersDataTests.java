package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import io.tensorflux.Examples;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.VersionStatus;
import io.tensorflux.monitoring.spi.DriftOptions;
import io.tensorflux.monitoring.spi.Histogram;
import io.tensorflux.monitoring.spi.RequestLogOptions;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.Lease;

import static org.assertj.core.api.Assertions.assertThat;

/** What callers sent stays out of reports, refusals, examples and others' reach. */
class CallersDataTests extends MonitoredModelTest {

	private Map<String, Histogram> driftOfPayments(String... shown) throws IOException {
		copy("payment_risk", 1, Map.of());
		start(all -> all.enableDrift("m", new DriftOptions(100, Set.of(), Set.of(shown))));
		for (String country : List.of("DE", "ann@example.com")) {
			float[] amounts = new float[100];
			IntStream.range(0, 100).forEach(i -> amounts[i] = 731 + i);
			model().call(Tensors.of(Map.of("amount", Tensor.of(amounts), "country",
					Tensor.of(Collections.nCopies(100, country).toArray(String[]::new)), "card_age_days",
					Tensor.of(IntStream.range(0, 100).mapToLong(i -> 742).toArray()), "history",
					Tensor.of(new float[1600], 100, 16), "online", Tensor.of(new boolean[100]))));
		}
		return soon()
			.until(() -> this.monitoring.driftOf("m"),
					reports -> !reports.isEmpty() && !reports.get(0).features().isEmpty())
			.get(0)
			.features();
	}

	private static Stream<String> labels(Histogram histogram) {
		return histogram.bins().stream().map(Histogram.Bin::label);
	}

	@Test
	void driftShowsOnlyTheModelsOwnValues() throws IOException {
		Map<String, Histogram> drift = driftOfPayments();
		assertThat(labels(drift.get("input country"))).containsExactly("DE", "(value 1)");
		assertThat(drift.get("input country").psi()).isGreaterThan(10);
		assertThat(labels(drift.get("input card_age_days"))).containsExactly("(range 2 of 3)");
		assertThat(labels(drift.get("input amount"))).hasSize(10).allMatch(label -> label.startsWith("(range "));
		assertThat(labels(drift.get("input online"))).containsExactly("false");
		assertThat(labels(drift.get("output probability"))).noneMatch(label -> label.startsWith("(range "));
	}

	@Test
	void driftShowsTheValuesOfInputsThatAreNamed() throws IOException {
		Map<String, Histogram> drift = driftOfPayments("country", "card_age_days");
		assertThat(labels(drift.get("input country"))).containsExactly("DE", "ann@example.com");
		assertThat(labels(drift.get("input card_age_days"))).containsExactly("= 742");
		assertThat(labels(drift.get("input amount"))).allMatch(label -> label.startsWith("(range "));
	}

	@Test
	@DisabledOnOs(OS.WINDOWS)
	void logsAreTheirOwnersAlone() throws IOException {
		copy("echo_str", 1, Map.of());
		Path folder = this.scratch.resolve("logs/m");
		start(all -> all.enableRequestLog("m", new RequestLogOptions(1, Set.of(), folder, 2048, 2), null,
				observation -> "trace"));
		model().call(Tensor.of(new String[] { "secret" }));
		soon().until(() -> count("tensorflux.request.log", "outcome", "written") == 1);
		assertThat(rights(folder)).isEqualTo("rwx------");
		try (Stream<Path> files = Files.list(folder)) {
			assertThat(rights(files.findFirst().orElseThrow())).isEqualTo("rw-------");
		}
	}

	private static String rights(Path path) throws IOException {
		return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|',
			textBlock = """
					{"request":{"inputs":["card 4111"]},"response":{"outputs":[1]}}    | INVALID_ARGUMENT in the op StringToNumber
					{"request":{"inputs":["4111"]},"response":{"outputs":[41110]}}     | element 0 differs by 9.0e-01
					{"request":{"inputs":["1"]},"response":{"outputs":["card 4111"]}}  | expects float32
					{"request":{"inputs":["1"]},"response":{"outputs":[4111e99]}}      | does not fit its type
					{"request":{"inputs":{"z":["4111"]}},"response":{"outputs":[1]}}   | is missing from inputs
					{"request":{"inputs":[card4111]},"response":{"outputs":[1]}}       | not valid JSON, in line 1
					""")
	void aRefusalDoesNotQuoteItsSample(String sample, String reason) throws IOException {
		copy("../quoting", 1, Map.of());
		start(all -> {
		});
		copy("../quoting", 2, Map.of("requests.jsonl", sample));
		assertThat(awaitState(2, VersionStatus.State.REFUSED).detail().replace(this.scratch.toString(), ""))
			.contains("requests.jsonl", reason)
			.doesNotContain("4111");
	}

	@Test
	void theExampleForClientsIsMadeUpAndAnswered() throws IOException {
		copy("../quoting", 1,
				Map.of("requests.jsonl", "{\"request\":{\"inputs\":[\"4111\"]},\"response\":{\"outputs\":[4111]}}"));
		start(all -> {
		});
		assertThat(example("serving_default")).isEqualTo(Tensor.of(new String[] { "1" }));
		assertThat(example("known")).isEqualTo(Tensor.of(new String[] { "shop" }));
		assertThat(Examples.decode(example("parses").toByteStrings()[0]).names()).containsExactly("amount");
	}

	private Tensor example(String signature) {
		try (Lease<ModelVersion> version = VersionSelector.DEFAULT.lease(this.repository.model("m"))) {
			return Invoker.of(this.context)
				.served(version.get().function(signature))
				.publicExample()
				.orElseThrow()
				.single();
		}
	}

}
