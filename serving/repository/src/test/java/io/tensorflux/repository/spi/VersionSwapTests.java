package io.tensorflux.repository.spi;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;

import io.tensorflux.ClosedException;
import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfModel;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.VersionStatus;
import io.tensorflux.serving.internal.SingleFunctionModel;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.VersionedModel;
import io.tensorflux.spi.Lease;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

class VersionSwapTests extends RepositoryFixture {

	/** Requires an input x of the versions that a selector leads to, as a client does. */
	private void requireX(VersionSelector selector) {
		((VersionedModel) this.repository.model("m")).require("client", selector,
				version -> version.function().call(Tensors.of("x", Tensor.of(new float[] { 1 }))));
	}

	@Test
	void aCallInFlightFinishesOnItsVersion() throws IOException {
		numbered("m", 1);
		start();
		try (Lease<GraphFunction> held = CallTarget.of(function("m")).lease()) {
			numbered("m", 2);
			awaitServed("m", 2);
			assertThat(answer(held.get())).isOne();
			held.close();
			await().until(() -> catchThrowable(() -> answer(held.get())) instanceof ClosedException);
		}
	}

	@Test
	void policiesLabelsAndSplits() throws IOException {
		for (int version = 1; version <= 3; version++) {
			numbered("two", version);
		}
		for (String name : List.of("all", "named", "split")) {
			FileUtils.copyDirectory(this.root.resolve("two").toFile(), this.root.resolve(name).toFile());
		}
		this.options.putAll(Map.of("two", policy("latest 2"), "all", policy("all"), "named", policy("1", "2"), "split",
				ModelOptions.of(List.of("latest"), Map.of("stable", 1L, "canary", 4L),
						Map.of("stable", 80, "canary", 20), AdmissionOptions.DEFAULTS)));
		start();
		awaitServed("two", 3, 2);
		awaitServed("all", 3, 2, 1);
		awaitServed("named", 2, 1);
		GraphFunction split = function("split");
		assertThat(answer(split)).isOne();
		numbered("split", 4);
		awaitServed("split", 4, 1);
		assertThat(answer(this.repository.model("split").label("canary").function())).isEqualTo(4);
		assertThat(IntStream.range(0, 5000).filter(i -> answer(split) == 4).count()).isBetween(800L, 1200L);
		delete("all/2");
		awaitServed("all", 3, 1);
	}

	@Test
	void aLabelGivesAVersionNoDefaultTraffic() throws IOException {
		numbered("m", 1);
		times("m/" + Long.MAX_VALUE, 2, "x");
		this.options.put("m",
				ModelOptions.of(List.of("1"), Map.of("canary", Long.MAX_VALUE), Map.of(), AdmissionOptions.DEFAULTS));
		start();
		TfModel model = this.repository.model("m");
		assertThat(answer(model.function())).isOne();
		assertThat(answer(model.label("canary").function())).isEqualTo(2);
		assertThat(answer(model.version(Long.MAX_VALUE).function())).isEqualTo(2);
		assertThat(model.version(Long.MAX_VALUE).version()).isEqualTo(Long.MAX_VALUE);
	}

	@Test
	void aVersionThatAClientNamesStays() throws IOException {
		numbered("m", 1);
		this.options.put("m",
				ModelOptions.DEFAULTS.withCompatibility(new CompatibilityOptions(false, null, null, false)));
		start();
		requireX(new VersionSelector(1, ""));
		GraphFunction first = this.repository.model("m").version(1).function();
		keepCalling(() -> assertThat(answer(first)).isOne());
		times("m/2", 2, "renamed");
		awaitServed("m", 2, 1);
	}

	@Test
	void deletingTheNewestRollsOthersBackThoughAClientNamesIt() throws IOException {
		numbered("m", 0);
		numbered("m", 1);
		start();
		requireX(new VersionSelector(1, ""));
		GraphFunction first = this.repository.model("m").version(1).function();
		keepCalling(() -> assertThat(answer(first)).isOne());
		delete("m/1");
		await().until(() -> answer(function("m")) == 0);
		awaitServed("m", 1, 0);
	}

	@Test
	void aClientThatNoVersionFitsIsForgotten() throws IOException {
		times("m/1", 1, "renamed");
		start();
		assertThatThrownBy(() -> requireX(VersionSelector.DEFAULT)).hasMessageContaining("renamed");
		await().untilAsserted(() -> assertThat(this.heard).extracting(VersionStatus::detail)
			.anyMatch(detail -> detail.startsWith("it answers as before, but does not fit a new caller"))
			.noneMatch(detail -> detail.contains("folder")));
		times("m/2", 2, "renamed");
		awaitServed("m", 2);
	}

	@Test
	void aLinkWhoseTargetIsLostIsAFaultAndNoRollback() throws IOException {
		numbered("m", 1);
		Files.createSymbolicLink(this.root.resolve("m/2"), numbered("../mount", 2));
		write("m/saved_model.pb", "copied to the wrong place");
		start();
		delete("../mount");
		await().during(this.quietPeriod.multipliedBy(6))
			.until(() -> this.repository.storageFaults().toString().contains("version 2"));
		awaitServed("m", 2);
	}

	@Test
	void lostStorageUnloadsNothing() throws IOException {
		numbered("m", 1);
		start();
		keepCalling(() -> assertThat(answer(function("m"))).isOne());
		Path away = this.scratch.resolve("away");
		for (Path lost : List.of(this.root.resolve("m/1"), this.root.resolve("m"), this.root)) {
			Files.move(lost, away);
			await().during(this.quietPeriod.multipliedBy(4))
				.until(() -> this.repository.storageFaults().toString().contains("Model 'm'"));
			Files.move(away, lost);
			await().until(() -> this.repository.storageFaults().isEmpty());
		}
		awaitServed("m", 1);
	}

	@Test
	void aWholeModelGoesOnlyWhenUnloadedAndComesBackOnReload() throws IOException {
		numbered("m", 1);
		start();
		GraphFunction kept = function("m");
		assertThatExceptionOfType(ModelLoadException.class)
			.isThrownBy(() -> this.repository.load("later", this.scratch.resolve("absent")));
		numbered("later", 1);
		awaitServed("later", 1);
		this.repository.unload("later");
		this.repository.unload("m");
		await().during(this.quietPeriod.multipliedBy(6)).until(() -> this.repository.models().isEmpty());
		assertThatExceptionOfType(ClosedException.class).isThrownBy(() -> answer(kept));
		this.repository.reload("m");
		assertThat(answer(kept)).isOne();
	}

	@Test
	void optionsThatFailAReloadAreUndone() throws IOException {
		numbered("m", 1);
		write("m/2/saved_model.pb", "damaged");
		this.options.put("m", policy("1"));
		start();
		assertThatThrownBy(() -> this.repository.reload("m", given -> given.withVersions(0, Set.of(2L))))
			.hasMessageContaining("Version 2");
		assertThat(this.repository.reload("m").versions()).extracting(ModelVersion::version).containsExactly(1L);
	}

	@Test
	void straysAreIgnoredAndOddNamesWork() throws IOException {
		File version = times("my model.v2/007", 7, "x").toFile();
		for (String stray : List.of("my model.v2/8.tmp", "my model.v2/.9", "my model.v2/temp-10", "other.tmp/1",
				".hidden/1")) {
			FileUtils.copyDirectory(version, this.root.resolve(stray).toFile());
		}
		for (String stray : List.of("README.md", "my model.v2/11", "my model.v2/007/assets.extra/._samples.json",
				"notes/todo.txt")) {
			write(stray, "{");
		}
		start();
		// Spelt as macOS does, and made through a URI so that it needs no locale.
		Files.move(numbered("../cafe", 7).getParent(), Path.of(URI.create(this.root.toUri() + "cafe%CC%81")));
		awaitServed("my model.v2", 7);
		awaitServed("café", 7);
		assertThat(this.repository.status()).hasSize(2);
		assertThat(this.repository.storageFaults()).isEmpty();
	}

	@Test
	void anArchiveIsAVersionAndAMisnamedFolderIsReported() throws IOException {
		numbered("m", 1);
		times("other/v0.1", 1, "x");
		start();
		Path packed = this.scratch.resolve("2.zip");
		Path second = numbered("..", 2);
		try (FileSystem zip = FileSystems.newFileSystem(packed, Map.of("create", "true"));
				Stream<Path> files = Files.walk(second)) {
			for (Path file : files.toList()) {
				Files.copy(file, zip.getPath(second.getParent().relativize(file).toString()));
			}
		}
		publish(packed, "m/2.zip");
		awaitServed("m", 2);
		assertThat(answer(function("m"))).isEqualTo(2);
		assertThat(this.repository.storageFaults()).singleElement().asString().contains("[v0.1]", "whole number");
	}

	@Test
	void linksAreSwappedAsKubernetesDoes() throws IOException {
		times("..first/m/1", 1, "x");
		Files.createSymbolicLink(this.root.resolve("..data"), Path.of("..first"));
		Files.createSymbolicLink(this.root.resolve("m"), Path.of("..data/m"));
		start();
		GraphFunction kept = function("m");
		keepCalling(() -> assertThat(answer(kept)).isIn(1f, 5f));
		times("..second/m/1", 5, "x");
		publish(Files.createSymbolicLink(this.root.resolve("..data_tmp"), Path.of("..second")), "..data");
		delete("..first");
		await().until(() -> answer(kept) == 5);
		assertThat(this.repository.models()).hasSize(1);
	}

	@Test
	void eachExportIsLoadedUnderTheSameName() {
		start();
		TfVariable<TFloat32> value = this.context.variable("value", TFloat32.class, Tensor.scalar(0f));
		TracedFunction read = this.context.define("read").body((tf, in) -> value.read(tf));
		for (int round = 1; round <= 4; round++) {
			value.assign(Tensor.scalar((float) round));
			Path version = this.context.export(this.scratch.resolve("tuned"), read);
			assertThat(this.repository.load("by version", version).function().call().single().toFloat())
				.isEqualTo(round);
			assertThat(this.repository.load("by folder", version.getParent()).function().call().single().toFloat())
				.isEqualTo(round);
			assertThat(this.repository.load("by both", (round % 2 == 0) ? version.getParent() : version).versions())
				.extracting(ModelVersion::version)
				.containsExactly((long) round);
		}
		assertThatExceptionOfType(ConfigurationException.class)
			.isThrownBy(() -> this.repository.load("by folder", TESTDATA.resolve("models/echo_f32")));
	}

	@Test
	void aRegisteredModelTakesThePlaceOfItsFolderAndADeferredOneWaitsToBeAskedFor() throws IOException {
		numbered("given", 1);
		Path lazy = numbered("lazy", 1);
		TfModel given = new SingleFunctionModel(this.context.define("given").body((tf, in) -> tf.constant(1f)));
		create(this.heard::add).register(given);
		this.repository.defer("lazy",
				() -> this.repository.serve("lazy", sources().model(lazy.toString()), ModelOptions.DEFAULTS, true));
		this.repository.watch(sources().repository(this.root.toString()));
		assertThat(this.repository.models()).containsExactly(given);
		assertThat(answer(function("lazy"))).isOne();
	}

}
