package io.tensorflux.acceptance;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;
import reactor.core.publisher.Flux;

import io.tensorflux.ClosedException;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelLoadException;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.VersionStatus;
import io.tensorflux.reactive.TfCall;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.reactive.TfName;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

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
		Times client = TfClients.create(Times.class, bean);
		Consumer<Times.Answer> consistent = answer -> assertThat(answer.y()).isEqualTo(answer.version());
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
	void aCallInFlightFinishesOnItsVersion() {
		Models.numbered(this.root.resolve("m"), 1);
		start("none");
		try (Lease<GraphFunction> held = CallTarget.of(repository().model("m").function()).lease()) {
			Models.numbered(this.root.resolve("m"), 2);
			awaitServed("m", 2);
			assertThat(answer(held.get())).isOne();
			held.close();
			await().until(() -> catchThrowable(() -> answer(held.get())) instanceof ClosedException);
		}
	}

	@Test
	void policiesLabelsAndSplits() throws IOException {
		Stream.of(1, 2, 3).forEach(version -> Models.numbered(this.root.resolve("two"), version));
		for (String name : List.of("all", "named", "split")) {
			FileSystemUtils.copyRecursively(this.root.resolve("two"), this.root.resolve(name));
		}
		start("none", "tensorflux.repository.versions=all", "tensorflux.models.two.versions=latest 2",
				"tensorflux.models.named.versions=1,2", "tensorflux.models.split.versions=latest",
				"tensorflux.models.split.labels.stable=1", "tensorflux.models.split.labels.canary=4",
				"tensorflux.models.split.split.stable=80", "tensorflux.models.split.split.canary=20");
		awaitServed("two", 3, 2);
		awaitServed("all", 3, 2, 1);
		awaitServed("named", 2, 1);
		TfModel split = repository().model("split");
		assertThat(answer(split.function())).isOne();
		Models.numbered(this.root.resolve("split"), 4);
		awaitServed("split", 4, 1);
		assertThat(answer(split.label("canary").function())).isEqualTo(4);
		Canary canary = TfClients.create(Canary.class, split);
		assertThat(IntStream.range(0, 50).mapToObj(i -> canary.hurried(1))).containsOnly(4f);
		assertThat(IntStream.range(0, 5000).filter(i -> answer(split.function()) == 4).count()).isBetween(800L, 1200L);
		FileSystemUtils.deleteRecursively(this.root.resolve("all/2"));
		awaitServed("all", 3, 1);
	}

	@Test
	void aVersionThatAClientNamesStays() {
		Models.numbered(this.root.resolve("m"), 1);
		start("none");
		Pinned client = TfClients.create(Pinned.class, repository().model("m"));
		keepCalling(() -> assertThat(client.first(1)).isOne());
		Models.times(this.root.resolve("m/2"), 2, "renamed");
		awaitServed("m", 2, 1);
	}

	@Test
	void deletingTheNewestRollsOthersBackThoughAClientNamesIt() throws IOException {
		Models.numbered(this.root.resolve("m"), 0);
		Models.numbered(this.root.resolve("m"), 1);
		start("none");
		Pinned client = TfClients.create(Pinned.class, repository().model("m"));
		keepCalling(() -> assertThat(client.first(1)).isOne());
		FileSystemUtils.deleteRecursively(this.root.resolve("m/1"));
		await().until(() -> answer(repository().model("m").function()) == 0);
	}

	@Test
	void aLinkWhoseTargetIsLostIsAFaultAndNoRollback() throws IOException {
		Models.numbered(this.root.resolve("m"), 1);
		Path mount = Models.numbered(this.scratch.resolve("mount"), 2);
		Files.createSymbolicLink(this.root.resolve("m/2"), mount);
		Models.write(this.root.resolve("m/saved_model.pb"), "copied to the wrong place");
		start("none");
		FileSystemUtils.deleteRecursively(mount);
		await().during(Duration.ofSeconds(1))
			.until(() -> repository().storageFaults().toString().contains("version 2"));
		awaitServed("m", 2);
	}

	@Test
	void lostStorageUnloadsNothingAndShowsInHealth() throws IOException {
		Models.numbered(this.root.resolve("m"), 1);
		start("reactive");
		keepCalling(() -> assertThat(answer(repository().model("m").function())).isOne());
		Path away = this.scratch.resolve("away");
		for (Path lost : List.of(this.root.resolve("m/1"), this.root.resolve("m"), this.root)) {
			Files.move(lost, away);
			await().during(Duration.ofMillis(400))
				.untilAsserted(() -> this.app.http.get("/actuator/health").is(200, "DEGRADED", "Model 'm'"));
			assertThat(this.app.http.get("/actuator/health/tensorflow").text()).doesNotContain(this.scratch.toString());
			Files.move(away, lost);
			await().until(() -> repository().storageFaults().isEmpty());
		}
		this.app.http.get("/actuator/health/readiness").is(200);
		awaitServed("m", 1);
	}

	@Test
	void aWholeModelGoesOnlyWhenUnloadedAndComesBackOnReload() {
		Models.numbered(this.root.resolve("m"), 1);
		start("none");
		GraphFunction kept = repository().model("m").function();
		assertThatExceptionOfType(ModelLoadException.class)
			.isThrownBy(() -> repository().load("later", this.scratch.resolve("absent")));
		Models.numbered(this.root.resolve("later"), 1);
		awaitServed("later", 1);
		repository().unload("later");
		repository().unload("m");
		await().during(Duration.ofMillis(500)).until(() -> repository().models().isEmpty());
		assertThatExceptionOfType(ClosedException.class).isThrownBy(() -> answer(kept));
		repository().reload("m");
		assertThat(answer(kept)).isOne();
	}

	@Test
	void straysAreIgnoredAndOddNamesWork() throws IOException {
		start("reactive");
		Path model = this.root.resolve("my model.v2");
		Models.times(model.resolve("007"), 7, "x");
		for (String stray : List.of("my model.v2/8.tmp", "my model.v2/.9", "my model.v2/temp-10", "other.tmp/1",
				".hidden/1")) {
			FileSystemUtils.copyRecursively(model.resolve("007"), this.root.resolve(stray));
		}
		for (String stray : List.of("README.md", "my model.v2/11", "my model.v2/007/assets.extra/._samples.json",
				"notes/todo.txt")) {
			Models.write(this.root.resolve(stray), "{");
		}
		// Spelt as macOS does, and made through a URI so that it needs no locale.
		FileSystemUtils.copyRecursively(model.resolve("007"), Path.of(URI.create(this.root.toUri() + "cafe%CC%81/7")));
		awaitServed("my model.v2", 7);
		awaitServed("café", 7);
		assertThat(repository().status()).hasSize(2);
		assertThat(repository().storageFaults()).isEmpty();
		this.app.http.post("/v1/models/my%20model.v2/versions/7:predict", "{\"instances\":[1]}").is(200, "7.0");
		this.app.http.post("/v1/models/caf%C3%A9:predict", "{\"instances\":[1]}").is(200, "7.0");
	}

	@Test
	void linksAreSwappedAsKubernetesDoes() throws IOException {
		Models.times(this.root.resolve("..first/m/1"), 1, "x");
		Files.createSymbolicLink(this.root.resolve("..data"), Path.of("..first"));
		Files.createSymbolicLink(this.root.resolve("m"), Path.of("..data/m"));
		start("none");
		GraphFunction kept = repository().model("m").function();
		keepCalling(() -> assertThat(answer(kept)).isIn(1f, 5f));
		Models.times(this.root.resolve("..second/m/1"), 5, "x");
		Files.move(Files.createSymbolicLink(this.root.resolve("..data_tmp"), Path.of("..second")),
				this.root.resolve("..data"), StandardCopyOption.ATOMIC_MOVE);
		FileSystemUtils.deleteRecursively(this.root.resolve("..first"));
		await().until(() -> answer(kept) == 5);
		assertThat(repository().models()).hasSize(1);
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
