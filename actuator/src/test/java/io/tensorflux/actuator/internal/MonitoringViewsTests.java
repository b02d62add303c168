package io.tensorflux.actuator.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.FileSystemUtils;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.actuator.spi.ActuatorFactory;
import io.tensorflux.monitoring.spi.DriftOptions;
import io.tensorflux.monitoring.spi.RolloutOptions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Drift and rollouts, as the endpoint shows and decides them. */
class MonitoringViewsTests {

	@AutoClose
	private final MonitoredApplication app = new MonitoredApplication();

	@Test
	void driftIsJsonAndAPictureInWhichTextStaysText() throws Exception {
		this.app.monitoring.enableDrift("m", new DriftOptions(100, Set.of("y"), Set.of("x")));
		GraphFunction model = this.app.serve("m", "models/echo_str").repository.model("m").function();
		this.app.get("models/m/drift?format=svg").is(200, "not enough rows");
		Stream.of("usual", "<script>\0")
			.forEach(word -> model.call(Tensor.of(Collections.nCopies(100, word).toArray(String[]::new))));
		await().untilAsserted(() -> this.app.get("models/m/drift")
			.is(200, "{\"functions\":[{\"version\":1,\"signature\":\"serving_default\",\"baseline\":\"first traffic\",\"features\":{\"input x\":{\"psi\":",
					"\"bins\":[{\"bin\":\"usual\",\"before\":1.0,\"after\":0.0}"));
		assertThat(this.app.get("models/m/drift?format=svg")
			.is(200, "&lt;script", "model &#39;m&#39; version 1")
			.svgElements("script")
			.getLength()).isZero();
		this.app.get("models/m/rollout").is(404, "rollout.strategy=shadow");
	}

	@Test
	void chartsNameTheClassesThatAVersionShips(@TempDir Path folder) throws IOException {
		for (String version : List.of("1", "2")) {
			FileSystemUtils.copyRecursively(Path.of("../testdata/versions/three_classes/1"), folder.resolve(version));
		}
		Files.writeString(Files.createDirectories(folder.resolve("1/assets.extra")).resolve("labels.txt"),
				"\uFEFFcat\r\n<b>\r\ndog\r\n\r\n");
		Path aside = Files.move(folder.resolve("2"), folder.resolve("draft"));
		this.app.monitoring.enableDrift("m", new DriftOptions(100, Set.of(), Set.of()));
		this.app.monitoring.enableRollout("m", new RolloutOptions(1000, 0, 0, 0, 0, 1, 0, null), folder, event -> {
		});
		this.app.serve("m", folder);
		Files.move(aside, folder.resolve("2"));
		this.app.repository.poll(Duration.ofMillis(20));
		await().untilAsserted(() -> this.app.get("models/m/rollout").is(200, "\"candidate\":2"));
		this.app.repository.model("m").function().call(Tensor.of(new float[400], 200, 2));
		for (String chart : List.of("drift", "rollout")) {
			await().untilAsserted(() -> this.app.get("models/m/" + chart + "?format=svg")
				.is(200, ">Score of dog: shift 0.00<", ">Score of &lt;b&gt;: ", ">Highest class: ", ">cat<"));
		}
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void anOperatorPromotesAVersionThatIsHeldBack(boolean shadow, @TempDir Path folder) throws IOException {
		FileSystemUtils.copyRecursively(Path.of("../testdata/versions/three_classes/1"), folder.resolve("1"));
		if (shadow) {
			this.app.monitoring.enableRollout("m", new RolloutOptions(1000, 0, 0, 0, 0, 1, 0, null), folder, event -> {
			});
		}
		this.app.serve("m", folder)
			.post("models/m/promote")
			.is(shadow ? 400 : 404, shadow ? "nothing to promote" : "is held back");
		FileSystemUtils.copyRecursively(Path.of("../testdata/versions/five_classes/1"), folder.resolve("2"));
		this.app.repository.poll(Duration.ofMillis(20));
		await()
			.untilAsserted(() -> this.app.get("models/m").is(200, "REFUSED", "would break the callers of version 1"));
		this.app.post("models/m/promote").is(200);
		await().until(() -> this.app.repository.model("m")
			.function()
			.call(Tensor.of(new float[2], 1, 2))
			.single()
			.size() == 5);
	}

	@Test
	void aRolloutIsShownAndDecidedAndARetiredVersionLosesItsMeters(@TempDir Path folder) throws IOException {
		Path echo = Path.of("../testdata/models/echo_f32/1");
		FileSystemUtils.copyRecursively(echo, folder.resolve("1"));
		this.app.monitoring.enableRollout("m", new RolloutOptions(1000, 0, 0, 0, 0, 1, 0, null), folder, event -> {
		});
		this.app.serve("m", folder).post("models/m/promote").is(400, "nothing to promote");
		FileSystemUtils.copyRecursively(echo, folder.resolve("2"));
		this.app.repository.poll(Duration.ofMillis(20));
		await().untilAsserted(
				() -> this.app.get("models/m/rollout").is(200, "\"phase\":\"shadow\",\"live\":1,\"candidate\":2"));
		this.app.repository.model("m").function().call(Tensor.of(new float[2], 2, 1));
		await().untilAsserted(
				() -> this.app.get("models/m/rollout?format=svg").is(200, "<svg", "new version 2", "y.mean: shift"));
		this.app.post("models/m/reject").is(200, "an operator rejected it");
		await().untilAsserted(() -> assertThat(
				ActuatorFactory.health(this.app.context, this.app.repository).check().details().get("refused"))
			.asString()
			.contains("Its rollout rejected it"));
		assertThat(this.app.meters.get("tensorflux.calls").tag("version", "1").timer().count()).isOne();
		this.app.post("models/m/promote").is(200, "an operator promoted it");
		await().until(() -> this.app.meters.getMeters()
			.stream()
			.noneMatch(meter -> "1".equals(meter.getId().getTag("version"))));
		this.app.post("models/m/rollback").is(200, "an operator rolled it back");
	}

}
