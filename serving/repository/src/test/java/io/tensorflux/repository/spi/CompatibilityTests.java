package io.tensorflux.repository.spi;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.family.TType;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;
import io.tensorflux.VersionStatus;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.VersionedModel;

import static org.assertj.core.api.Assertions.assertThat;

/** A version takes over by itself only if the live one's callers can go on. */
class CompatibilityTests extends RepositoryFixture {

	private static final Tensor ROW = Tensor.of(new float[] { 1, 2 }, 1, 2);

	private static TracedFunction echo(TfContext exporter, String input, DType type, long width, String... outputs) {
		return exporter.define("echo" + UUID.randomUUID().toString().substring(0, 8))
			.input(input, type, -1, width)
			.body((tf, in) -> Stream.of(outputs)
				.collect(Collectors.toMap(name -> name,
						name -> tf.identity(tf.dtypes.cast(in.<TType>get(0), TFloat32.class)))));
	}

	private void addEcho(String folder, String input, DType type, long width, String... outputs) throws IOException {
		export(folder, exporter -> Map.of("serving_default", echo(exporter, input, type, width, outputs)));
	}

	private void restart() {
		this.repository.close();
		// The events of the closed repository may still be on their way.
		this.heard = new CopyOnWriteArrayList<>();
		start();
	}

	/** Serves version 1, and refuses version 2 for its renamed input. */
	private void refuseRenamed() throws IOException {
		numbered("m", 1);
		start();
		times("m/2", 2, "renamed");
		awaitRefused("m", 2, "would break the callers of version 1");
	}

	private void withCompatibility(boolean backward, Path statePath, Path fallback) {
		this.options.put("m", ModelOptions.DEFAULTS
			.withCompatibility(new CompatibilityOptions(backward, statePath, fallback, false)));
	}

	@Test
	void eachBreakingChangeIsRefusedWithBothSignatures() throws IOException {
		addEcho("m/1", "x", DType.FLOAT32, 2, "y");
		start();
		GraphFunction function = function("m");
		keepCalling(() -> assertThat(function.call(ROW).single()).isEqualTo(ROW));
		addEcho("m/2", "features", DType.FLOAT32, 2, "y");
		awaitRefused("m", 2, "the input 'x' is gone");
		assertThat(this.repository.status().get(0).detail()).containsSubsequence("Version 1 has", "x: float32[-1, 2]",
				"this one has", "features: float32[-1, 2]", "tensorflux.models.m.compatibility=none");
		addEcho("m/3", "x", DType.FLOAT64, 2, "y");
		awaitRefused("m", 3, "has become x: float64[-1, 2]");
		addEcho("m/4", "x", DType.FLOAT32, 3, "y");
		awaitRefused("m", 4, "has become x: float32[-1, 3]");
		addEcho("m/5", "x", DType.FLOAT32, 2, "z");
		awaitRefused("m", 5, "the output 'y' is gone");
		addEcho("m/6", "x", DType.FLOAT32, 2, "y", "z");
		awaitRefused("m", 6, "no longer the only output");
		copy("versions/five_classes", "m/7");
		awaitRefused("m", 7, "has become y: float32[-1, 5]");
		export("m/8", exporter -> Map.of("other", echo(exporter, "x", DType.FLOAT32, 2, "y")));
		awaitRefused("m", 8, "The signature 'serving_default' is gone");
		export("m/9",
				exporter -> Map.of("serving_default",
						exporter.define("two")
							.input("x", DType.FLOAT32, -1, 2)
							.input("more", DType.FLOAT32, -1, 2)
							.body((tf, in) -> Map.of("y", tf.math.add(in.<TFloat32>get(0), in.<TFloat32>get(1))))));
		awaitRefused("m", 9, "'more' is new and has no default");
		export("m/10",
				exporter -> Map.of("serving_default", exporter.define("open")
					.input("x", DType.FLOAT32, -1, -1)
					.body((tf, in) -> Map.of("y", tf.tile(in.<TFloat32>get(0), tf.constant(new int[] { 1, 2 }))))));
		awaitRefused("m", 10, "the output 'y' has the shape [1, 4] where the live version gives [1, 2]");
		awaitServed("m", 1);
	}

	@Test
	void harmlessChangesPassAndARollbackNeedsNoLeave() throws IOException {
		addEcho("m/1", "x", DType.FLOAT32, 2, "y", "z");
		copy("versions/three_classes", "optional/1");
		start();
		addEcho("m/2", "x", DType.FLOAT32, -1, "y", "z");
		awaitServed("m", 2);
		export("m/3", exporter -> Map.of("serving_default", echo(exporter, "x", DType.FLOAT32, -1, "y", "z", "more"),
				"other", echo(exporter, "x", DType.FLOAT32, 2, "y")));
		awaitServed("m", 3);
		delete("m/3");
		awaitServed("m", 2);

		GraphFunction kept = function("optional");
		copy("versions/with_default", "optional/2");
		awaitServed("optional", 2);
		assertThat(kept.call(ROW).single().toFloatArray()).containsExactly(6, 6, 6);
	}

	@Test
	void aModelWithInputsOfEveryTypeMayFollowItself() throws IOException {
		copy("models/edge_cases", "m/1");
		start();
		copy("models/edge_cases", "m/2");
		awaitServed("m", 2);
	}

	@Test
	void theAliasThatKerasAddsMayGoUnlessItIsUsed() throws IOException {
		for (String name : List.of("unused", "used")) {
			export(name + "/1", exporter -> Map.of("serving_default", echo(exporter, "x", DType.FLOAT32, 2, "y"),
					"serve", echo(exporter, "x", DType.FLOAT32, 2, "y")));
		}
		start();
		this.repository.model("used").function("serve");
		addEcho("unused/2", "x", DType.FLOAT32, 2, "y");
		addEcho("used/2", "x", DType.FLOAT32, 2, "y");
		awaitServed("unused", 2);
		awaitRefused("used", 2, "'serve' is gone");
		restart();
		awaitRefused("used", 2, "'serve' is gone");
	}

	@Test
	void aRefusalOutlastsRestartsUntilTheVersionIsMended() throws IOException {
		refuseRenamed();
		times("m/3", 3, "renamed");
		restart();
		assertThat(answer(function("m"))).isOne();
		awaitRefused("m", 3, "'x' is gone");
		awaitRefused("m", 2, "'x' is gone");
		assertThat(this.heard)
			.noneMatch(status -> status.version() > 1 && status.state() == VersionStatus.State.AVAILABLE);

		this.repository.close();
		delete("m/3");
		numbered("m", 3);
		restart();
		assertThat(answer(function("m"))).isEqualTo(3);
		restart();
		awaitServed("m", 3);
		assertThat(this.heard).as("the older version is not loaded any more")
			.noneMatch(status -> status.version() == 1);
	}

	@Test
	void aVersionThatArrivesBetweenTwoRunsIsComparedWithTheOneThatWasLive() throws IOException {
		this.options.put("m",
				ModelOptions.DEFAULTS.withCompatibility(new CompatibilityOptions(true, null, null, true)));
		times("m/1", 1, "old");
		numbered("m", 2);
		start();
		stopOnceNoted("1.live.2");
		numbered("m", 3);
		restart();
		assertThat(answer(function("m"))).isEqualTo(3);
		stopOnceNoted("2.live.3");
		times("m/4", 4, "renamed");
		restart();
		assertThat(answer(function("m"))).isEqualTo(3);
		awaitRefused("m", 4, "callers of version 3");
		assertThat(this.repository.promote("m")).isTrue();
		stopOnceNoted("3.live.4");
		restart();
		assertThat(answer(function("m"))).isEqualTo(4);
	}

	@Test
	void anOlderVersionDoesNotStandForALiveOneThatIsGone() throws IOException {
		this.options.put("m",
				ModelOptions.DEFAULTS.withCompatibility(new CompatibilityOptions(true, null, null, true)));
		times("m/1", 1, "old");
		write("m/.rollout/compatibility-1.1.live.2", "");
		numbered("m", 3);
		start();
		assertThat(answer(function("m"))).isEqualTo(3);
	}

	private void stopOnceNoted(String note) {
		await().until(() -> Files.exists(this.root.resolve("m/.rollout/compatibility-1." + note)));
		this.repository.close();
	}

	@Test
	void aRollbackPassesOverAVersionThatWasRefused() throws IOException {
		refuseRenamed();
		numbered("m", 3);
		awaitServed("m", 3);
		restart();
		delete("m/3");
		awaitServed("m", 1);
		awaitRefused("m", 2, "callers of version 1");
		assertThat(this.heard)
			.noneMatch(status -> status.version() == 2 && status.state() == VersionStatus.State.AVAILABLE);

		numbered("m", 4);
		awaitServed("m", 4);
		this.repository.close();
		delete("m/4");
		restart();
		assertThat(answer(function("m"))).isOne();
	}

	@Test
	void aHistoryOfDifferentVersionsServesItsNewestAndWritesNothing() throws IOException {
		for (String name : List.of("m", "all")) {
			times(name + "/1", 1, "old");
			numbered(name, 2);
		}
		this.options.put("all", policy("all"));
		start();
		awaitServed("m", 2);
		awaitServed("all", 2, 1);
		assertThat(this.root.resolve("m").toFile().list()).containsExactlyInAnyOrder("1", "2");
	}

	@Test
	void aRefusedVersionAnswersAfterARestartIfNoOtherCan() throws IOException {
		refuseRenamed();
		this.repository.close();
		write("m/1/saved_model.pb", "damaged");
		restart();
		awaitServed("m", 2);
	}

	@Test
	void filesCopiedOverTheLiveVersionAreHeldBackToo() throws IOException {
		numbered("m", 1);
		numbered("m", 2);
		start();
		write("m/2/saved_model.pb", Files.readAllBytes(times("../other", 2, "renamed").resolve("saved_model.pb")));
		awaitRefused("m", 2, "'x' is gone");
		assertThat(function("m").signature().inputs().get(0).name()).isEqualTo("x");
		restart();
		assertThat(answer(function("m"))).isOne();
	}

	@Test
	void thePropertyAcceptsTheChangeForGood() throws IOException {
		refuseRenamed();
		withCompatibility(false, null, null);
		restart();
		assertThat(answer(function("m"))).isEqualTo(2);
		this.options.clear();
		restart();
		assertThat(answer(function("m"))).isEqualTo(2);
	}

	@Test
	void aPromotionReachesReplicasAndRestartsButNoOtherChange() throws IOException {
		refuseRenamed();
		ManagedRepository replica = this.repository;
		start();
		assertThat(this.repository.promote("m")).isTrue();
		assertThat(answer(function("m"))).isEqualTo(2);
		assertThat(this.repository.promote("m")).isFalse();
		await().until(() -> answer(replica.model("m").function()) == 2);
		replica.close();
		restart();
		assertThat(answer(function("m"))).isEqualTo(2);
		times("m/3", 3, "again");
		awaitRefused("m", 3, "callers of version 2");
	}

	@Test
	void whereNothingCanBeWrittenBesideTheVersionsTheFallbackOrTheStatePathKeepsTheRefusal() throws IOException {
		write("m/" + ModelState.FOLDER, "a file, so that no folder can be made");
		withCompatibility(true, null, this.scratch.resolve("fallback"));
		refuseRenamed();
		restart();
		assertThat(answer(function("m"))).isOne();

		delete("m/2");
		withCompatibility(true, this.scratch.resolve("state"), null);
		restart();
		times("m/2", 2, "renamed");
		awaitRefused("m", 2, "'x' is gone");
		restart();
		assertThat(answer(function("m"))).isOne();
	}

	@Test
	void aNumberNeedsNoLeaveAndALabelGivesOnlyItsOwnCalls() throws IOException {
		numbered("number", 1);
		numbered("label", 1);
		this.options.put("number", policy("1", "2"));
		this.options.put("label", ModelOptions.of(List.of(), Map.of("next", 2L), Map.of(), AdmissionOptions.DEFAULTS));
		start();
		times("number/2", 2, "renamed");
		times("label/2", 2, "renamed");
		awaitServed("number", 2, 1);
		assertThat(answer(function("number"))).isEqualTo(2);
		for (int run = 0; run < 2; run++) {
			awaitServed("label", 2, 1);
			assertThat(answer(this.repository.model("label").label("next").function())).isEqualTo(2);
			assertThat(answer(function("label"))).isOne();
			assertThat(this.repository.status().get(0).detail()).startsWith("it answers only calls that name it");
			restart();
		}
		assertThat(this.repository.promote("label")).isTrue();
		assertThat(answer(function("label"))).isEqualTo(2);
	}

	@Test
	void aClientMayNameAVersionThatWasRefused() throws IOException {
		refuseRenamed();
		TfModel model = this.repository.model("m");
		((VersionedModel) model).require("client", new VersionSelector(2, ""), ModelVersion::function);
		assertThat(answer(model.version(2).function())).isEqualTo(2);
		assertThat(answer(model.function())).isOne();
	}

	@Test
	void notesOfTheFirstFormatStillCount() throws IOException {
		numbered("m", 1);
		times("m/2", 2, "renamed");
		write("m/.rollout/compatibility-1.1.held.2", "");
		start();
		assertThat(answer(function("m"))).isOne();
		this.repository.close();
		write("m/.rollout/compatibility-1.2.released.2", "");
		restart();
		assertThat(answer(function("m"))).isEqualTo(2);
	}

}
