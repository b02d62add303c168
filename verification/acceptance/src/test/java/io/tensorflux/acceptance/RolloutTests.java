package io.tensorflux.acceptance;

import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.springframework.context.event.EventListener;
import org.springframework.util.FileSystemUtils;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TfVariable;
import io.tensorflux.monitoring.RolloutEvent;
import io.tensorflux.monitoring.RolloutEvent.Step;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class RolloutTests extends RepositoryTest {

	private final Set<Float> answers = new HashSet<>();

	private void startShadowing(String... properties) {
		this.app = new App("reactive", Steps.class, Stream
			.concat(Stream.of("tensorflux.repository.path=" + this.root, "tensorflux.repository.poll-interval=20ms",
					"tensorflux.repository.quiet-period=50ms", "management.endpoint.tensorflow.access=unrestricted",
					"tensorflux.models.m.rollout.strategy=shadow", "tensorflux.models.m.rollout.min-rows=40",
					"tensorflux.models.m.rollout.max-latency-ratio=1000"), Stream.of(properties))
			.toArray(String[]::new));
	}

	private void export(int version, float factor) {
		Models.times(this.root.resolve("m/" + version), factor, "x");
	}

	private float ask() {
		return this.app.http.post("/v1/models/m:predict", "{\"instances\": [1]}")
			.is(200)
			.json()
			.at("/predictions/0")
			.floatValue();
	}

	private String awaitStep(long version, Step step, Runnable traffic) {
		Supplier<Optional<RolloutEvent>> found = () -> this.app.bean(Steps.class).heard.stream()
			.filter(event -> event.version() == version && event.step() == step)
			.findFirst();
		await().pollInSameThread().pollInterval(Duration.ofMillis(2)).atMost(Duration.ofSeconds(30)).until(() -> {
			traffic.run();
			return found.get().isPresent();
		});
		return found.get().orElseThrow().reason();
	}

	private String awaitStep(long version, Step step) {
		return awaitStep(version, step, () -> this.answers.add(ask()));
	}

	private Http.Answer act(String action) {
		return this.app.http.post("/actuator/tensorflow/models/m/" + action, "");
	}

	@Test
	void aBadVersionIsRejectedForGoodAndAGoodOneIsPromoted() {
		export(1, 1);
		startShadowing();
		export(2, 10);
		assertThat(awaitStep(2, Step.REJECTED)).contains("100.0% differ", "max-disagreement");
		assertThat(this.answers).containsExactly(1f);
		this.app.http.get("/actuator/tensorflow/models/m/rollout").is(200, "\"disagreement\":1.0", "rejected");
		this.app.http.get("/actuator/tensorflow/models/m/rollout?format=svg")
			.is(200, "<svg", "new version 2", "y: PSI");
		this.app.http.get("/actuator/prometheus")
			.is(200, "tensorflux_rollout_steps_total{model=\"m\",step=\"rejected\"} 1.0",
					"tensorflux_shadow_evidence{figure=\"disagreement\",model=\"m\",version=\"2\"} 1.0",
					"tensorflux_shadow_rows_total");

		this.app.close();
		startShadowing();
		assertThat(ask()).isEqualTo(1f);
		this.app.http.get("/actuator/health").is(200, "Its rollout rejected it", "100.0% differ");
		export(3, 1.01f);
		assertThat(awaitStep(3, Step.PROMOTED)).contains("0.0% differ");
		awaitServed("m", 3);
		assertThat(ask()).isEqualTo(1.01f);
	}

	@Test
	void aCandidateAnswersNobodyEvenAfterARestartUntilAnOperatorDecides() {
		export(1, 1);
		String patient = "tensorflux.models.m.rollout.min-rows=1000000";
		startShadowing(patient);
		act("promote").is(400, "nothing to promote");
		act("rollback").is(400, "no earlier version");
		export(2, 2);
		awaitStep(2, Step.SHADOWING);
		this.app.close();
		startShadowing(patient);
		awaitStep(2, Step.SHADOWING);
		this.app.http.post("/v1/models/m/versions/2:predict", "{\"instances\": [1]}").is(404);
		assertThat(this.answers).containsExactly(1f);
		act("reject").is(200, "an operator rejected it");
		act("promote").is(200);
		awaitServed("m", 2);
		act("rollback").is(200);
		awaitServed("m", 1);
		this.app.close();
		startShadowing(patient, "management.endpoint.tensorflow.access=read-only");
		assertThat(ask()).isEqualTo(1f);
		assertThat(act("promote").status()).isIn(404, 405);
	}

	@Test
	void theLiveVersionOutlastsItsFolderWhileTheNextIsOnTrial() throws IOException {
		export(1, 1);
		startShadowing();
		FileSystemUtils.deleteRecursively(this.root.resolve("m/1"));
		export(2, 10);
		awaitStep(2, Step.REJECTED);
		assertThat(this.answers).containsExactly(1f);
		assertThat(ask()).isEqualTo(1f);
	}

	@Test
	void aCandidateThatTakesOtherInputsIsRejectedForItsErrors() {
		export(1, 1);
		startShadowing();
		Models.times(this.root.resolve("m/2"), 1, "renamed");
		GraphFunction direct = repository().model("m").function();
		assertThat(awaitStep(2, Step.REJECTED, () -> direct.call(Tensor.of(new float[10])))).contains("100.0% fail",
				"INVALID_ARGUMENT");
	}

	@Test
	void aCanaryIsRolledBackIfItsErrorsRiseAndPromotedIfNot() {
		export(1, 1);
		startShadowing("tensorflux.models.m.rollout.canary-share=0.5");
		Models.export(this.root.resolve("m/2"),
				context -> Map.of("serving_default", context.define("picky")
					.input("x", DType.FLOAT32, -1)
					.body((tf, in) -> Map.of("y", tf.debugging.checkNumerics(in.<TFloat32>get(0), "not finite")))));
		awaitStep(2, Step.CANARY);
		assertThat(awaitStep(2, Step.ROLLED_BACK,
				() -> this.app.http.post("/v1/models/m:predict", "{\"instances\": [NaN]}")))
			.contains("as a canary it failed");
		export(3, 1.01f);
		awaitStep(3, Step.CANARY);
		this.answers.clear();
		assertThat(awaitStep(3, Step.PROMOTED)).contains("failed 0 of");
		assertThat(this.answers).containsExactlyInAnyOrder(1f, 1.01f);
	}

	@Test
	void callsThatChangeStateAreNotCopied() {
		export(1, 1);
		startShadowing();
		Models.export(this.root.resolve("m/2"), context -> {
			TfVariable<TFloat32> count = context.variable("count", TFloat32.class, Tensor.scalar(0f));
			return Map.of("serving_default", context.define("counts").input("x", DType.FLOAT32, -1).body((tf, in) -> {
				count.assign(tf, tf.math.add(count.read(tf), tf.constant(1f)));
				return Map.of("y", tf.math.mul(in.<TFloat32>get(0), count.read(tf)));
			}));
		});
		awaitStep(2, Step.SHADOWING);
		IntStream.range(0, 50).forEach(i -> ask());
		this.app.http.get("/actuator/tensorflow/models/m/rollout").is(200, "by hand", "\"rows\":0");
		act("promote").is(200);
		awaitServed("m", 2);
		assertThat(ask()).isEqualTo(1f);
	}

	static class Steps {

		final List<RolloutEvent> heard = new CopyOnWriteArrayList<>();

		@EventListener
		void on(RolloutEvent event) {
			this.heard.add(event);
		}

	}

}
