package io.tensorflux.acceptance;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;
import reactor.core.publisher.Flux;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.VersionStatus;
import io.tensorflux.reactive.TfCall;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.reactive.TfName;
import io.tensorflux.reactive.TfVersion;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.VersionedModel;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

/** What versions mean for properties, clients, streams, HTTP and health. */
class SwapTests extends RepositoryTest {

	private static float answer(GraphFunction function) {
		return function.call(Tensor.of(new float[] { 1 })).single().toFloat();
	}

	@Test
	void beansClientsStreamsAndHttpFollowSwapsAndRollbacks() throws IOException {
		Path model = this.root.resolve("m");
		Models.numbered(model, 1);
		start("reactive");
		TfModel bean = this.app.bean(TfModel.class);
		GraphFunction kept = bean.function();
		Multiplier client = TfClients.create(Multiplier.class, bean);
		Consumer<Multiplier.Answer> consistent = answer -> assertThat(answer.y()).isEqualTo(answer.version());
		AtomicLong streamed = new AtomicLong();
		keepCalling(() -> answer(kept));
		keepCalling(() -> consistent.accept(client.one(1)));
		keepUp(client
			.many(Flux.range(0, 200).map(i -> 1f).repeatWhen(rounds -> rounds.delayElements(Duration.ofMillis(2))))
			.doOnNext(consistent)
			.doOnNext(answer -> streamed.set(answer.version())));
		keepCalling(() -> {
			Http.Answer reply = this.app.http.post("/v1/models/m:predict", "{\"instances\":[1]}").is(200);
			assertThat(reply.json().at("/predictions/0").asInt()).hasToString(reply.header("Tensorflux-Model-Version"));
		});
		ManagedContext context = ManagedContext.of(this.app.bean(TfContext.class));
		long objects = context.liveObjects();
		for (int version : new int[] { 2, 3, 10 }) {
			Models.numbered(model, version);
			awaitServed("m", version);
			assertThat(answer(kept)).isEqualTo(version);
			await().untilAtomic(streamed, value -> assertThat(value).isEqualTo(version));
		}
		FileSystemUtils.deleteRecursively(model.resolve("10"));
		awaitServed("m", 3);
		await().untilAsserted(() -> {
			assertThat(context.liveObjects()).as("old versions are freed").isEqualTo(objects);
			assertThat(this.app.bean(MeterRegistry.class)
				.getMeters()
				.stream()
				.filter(meter -> meter.getId().getName().startsWith("tensorflux"))
				.map(meter -> meter.getId().getTag("version"))
				.filter(Objects::nonNull)).containsOnly("3");
		});
		assertThat(this.app.bean(Events.class).heard.stream()
			.filter(status -> status.version() == 1)
			.map(VersionStatus::state))
			.endsWith(VersionStatus.State.LOADING, VersionStatus.State.AVAILABLE, VersionStatus.State.RETIRED);
		assertThat(this.app.http.get("/v1/models/m")
			.json()
			.get("model_version_status")
			.valueStream()
			.map(status -> status.get("version").asString() + status.get("state").asString()))
			.containsExactly("10END", "3AVAILABLE", "2END", "1END");
	}

	@Test
	void propertiesAndClientsDecideWhatIsServed() throws IOException {
		Stream.of(1, 2, 3).forEach(version -> Models.numbered(this.root.resolve("two"), version));
		for (String name : List.of("all", "named", "split")) {
			FileSystemUtils.copyRecursively(this.root.resolve("two"), this.root.resolve(name));
		}
		for (String name : List.of("pinned", "strict", "lax", "unsampled")) {
			FileSystemUtils.copyRecursively(this.root.resolve("two/1"), this.root.resolve(name + "/1"));
		}
		String sample = "{\"request\": {\"instances\": [1, 2]}, \"response\": {\"predictions\": [1.01, 2]}}";
		for (String name : List.of("strict", "lax", "unsampled")) {
			Models.write(this.root.resolve(name + "/1/assets.extra/samples.json"), sample);
		}
		Models.numbered(this.root.resolve("unsampled"), 2);
		start("none", "tensorflux.repository.versions=all", "tensorflux.models.two.versions=latest 2",
				"tensorflux.models.named.versions=1,2", "tensorflux.models.split.versions=latest",
				"tensorflux.models.split.labels.stable=1", "tensorflux.models.split.labels.canary=4",
				"tensorflux.models.split.split.stable=80", "tensorflux.models.split.split.canary=20",
				"tensorflux.models.pinned.versions=latest", "tensorflux.models.pinned.compatibility=none",
				"tensorflux.models.lax.tolerance=0.01", "tensorflux.models.unsampled.tolerance=0.01",
				"tensorflux.models.unsampled.require-samples=true");
		awaitServed("two", 3, 2);
		awaitServed("all", 3, 2, 1);
		awaitServed("named", 2, 1);
		awaitRefused("strict", 1, "element 0 differs by 5.0e-03");
		awaitRefused("unsampled", 2, "no samples");
		assertThat(Invoker.of(this.app.bean(TfContext.class))
			.served(CallTarget.of(repository().model("lax").function()).lease().get())
			.batchingStatus()
			.batched()).as("probed on the sample").isTrue();

		Pinned pinned = TfClients.create(Pinned.class, repository().model("pinned"));
		keepCalling(() -> assertThat(pinned.first(1)).isOne());
		Models.times(this.root.resolve("pinned/2"), 2, "renamed");
		Models.numbered(this.root.resolve("split"), 4);
		awaitServed("pinned", 2, 1);
		awaitServed("split", 4, 1);
		Canary canary = TfClients.create(Canary.class, repository().model("split"));
		assertThat(IntStream.range(0, 50).mapToObj(i -> canary.hurried(1))).containsOnly(4f);
		assertThat(((VersionedModel) repository().model("split")).split()).isEqualTo(Map.of(1L, 80, 4L, 20));
	}

	@Test
	void aChangedSignatureIsRefusedAlsoAfterARestart() {
		Models.numbered(this.root.resolve("m"), 1);
		start("none");
		Named client = TfClients.create(Named.class, repository().model("m"));
		keepCalling(() -> assertThat(client.score(new Named.Row(1))).isOne());
		Models.times(this.root.resolve("m/2"), 2, "renamed");
		awaitRefused("m", 2, "record Input(float renamed)");
		try (App restarted = new App("none", "tensorflux.models.m.location=" + this.root.resolve("m"),
				"tensorflux.repository.quiet-period=0")) {
			assertThat(TfClients.create(Named.class, restarted.bean(TfModel.class)).score(new Named.Row(1))).isOne();
		}
	}

	@Test
	void aBrokenModelFailsStartUpIfItIsNamed() throws IOException {
		Files.delete(Models.numbered(this.root.resolve("broken"), 1).resolve("variables/variables.index"));
		assertThatThrownBy(() -> start("none", "tensorflux.models.broken.exposed=true"))
			.hasStackTraceContaining("variables.index is missing");
	}

	@Test
	void httpAndHealthShowWhatTheRepositoryFound() throws IOException {
		String one = "{\"instances\":[1]}";
		Path model = Models.numbered(this.root.resolve("m"), 1).getParent();
		FileSystemUtils.copyRecursively(model, this.root.resolve("my model.v2"));
		// Spelt as macOS does, and made through a URI so that it needs no locale.
		FileSystemUtils.copyRecursively(model, Path.of(URI.create(this.root.toUri() + "cafe%CC%81")));
		Models.times(model.resolve(Long.toString(Long.MAX_VALUE)), 2, "x");
		Models.copyGraph("bad_extra_signature", this.root.resolve("partly/1"));
		start("reactive", "tensorflux.models.m.versions=1", "tensorflux.models.m.labels.canary=" + Long.MAX_VALUE);
		Http http = this.app.http;
		keepCalling(() -> http.post("/v1/models/m:predict", one).is(200, "1.0"));
		http.post("/v1/models/my%20model.v2/versions/1:predict", one).is(200, "1.0");
		http.post("/v1/models/caf%C3%A9:predict", one).is(200, "1.0");
		http.post("/v1/models/m/labels/canary:predict", one).is(200, "2.0");
		http.post("/v1/models/m/versions/" + Long.MAX_VALUE + ":predict", one).is(200, "2.0");
		http.post("/v1/models/m/versions/9999999999999999999:predict", one).is(400, "too large");
		http.post("/v1/models/partly:predict", "{\"signature_name\":\"explain\",\"instances\":[[1,2]]}")
			.is(501, "PyFunc");

		Path away = Files.move(this.root, this.scratch.resolve("away"));
		await().untilAsserted(() -> http.get("/actuator/health").is(200, "DEGRADED", "Model 'm'"));
		assertThat(http.get("/actuator/health/tensorflow").text()).doesNotContain(this.scratch.toString());
		http.get("/actuator/health/readiness").is(200);

		Files.delete(Models.numbered(away.resolve("broken"), 1).resolve("variables/variables.index"));
		Models.times(away.resolve("other/v0.1"), 1, "x");
		Files.move(away, this.root);
		awaitRefused("broken", 1, "variables.index is missing");
		await().untilAsserted(
				() -> http.get("/actuator/health").is(200, "variables.index is missing", "[v0.1]", "whole number"));
		http.get("/v1/models/broken").is(200, "\"END\"", "NOT_FOUND", "variables.index is missing");
		http.get("/actuator/tensorflow/models/broken").is(200, "REFUSED");
	}

	interface Named {

		float score(Row row);

		record Row(float x) {
		}

	}

	interface Multiplier {

		Answer one(float x);

		Flux<Answer> many(Flux<Float> xs);

		record Answer(float y, @TfVersion long version) {
		}

	}

	interface Pinned {

		@TfCall(version = 1)
		float first(@TfName("x") float x);

	}

	@TfCall(label = "canary")
	interface Canary {

		@TfCall(deadlineMillis = 30_000)
		float hurried(float x);

	}

}
