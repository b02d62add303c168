package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TfVariable;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.monitoring.RolloutEvent;
import io.tensorflux.monitoring.RolloutEvent.Step;
import io.tensorflux.monitoring.spi.RolloutControl;
import io.tensorflux.monitoring.spi.RolloutOptions;
import io.tensorflux.serving.spi.VersionSelector;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

class RolloutTests extends MonitoredModelTest {

	private static final int NEVER_ENOUGH_ROWS = 1_000_000;

	private final Set<Float> answers = new HashSet<>();

	private final List<RolloutEvent> heard = new CopyOnWriteArrayList<>();

	private Path statePath;

	private void startShadowing(int minRows, double canaryShare) {
		this.heard.clear();
		start(all -> all.enableRollout("m",
				new RolloutOptions(minRows, 0.05, 0.05, 0.05, 0.001, 1000, canaryShare, this.statePath),
				this.scratch.resolve("fallback"), this.heard::add));
	}

	private RolloutControl rollout() {
		return this.monitoring.rolloutOf("m");
	}

	private float ask() {
		return model().call(Tensor.of(new float[] { 1 })).single().toFloatArray()[0];
	}

	private String awaitStep(long version, Step step, Runnable traffic) {
		return soon().until(() -> {
			traffic.run();
			return this.heard.stream().filter(event -> event.version() == version && event.step() == step).findFirst();
		}, Optional::isPresent).orElseThrow().reason();
	}

	private String awaitStep(long version, Step step) {
		return awaitStep(version, step, () -> this.answers.add(ask()));
	}

	@Test
	void aBadVersionIsRejectedForGoodAndAGoodOneIsPromoted() throws IOException {
		export(1, 1, "x");
		startShadowing(40, 0);
		export(2, 10, "x");
		assertThat(awaitStep(2, Step.REJECTED)).contains("100.0% differ", "max-disagreement");
		assertThat(this.answers).containsExactly(1f);
		assertThat(rollout().describe().toString()).contains("\"phase\":\"idle\"", "\"disagreement\":1.0",
				"\"verdict\":\"rejected\"");
		assertThat(rollout().comparedOutputs().orElseThrow().histograms()).containsOnlyKeys("y");
		assertThat(count("tensorflux.rollout.steps", "step", "rejected")).isOne();
		assertThat(count("tensorflux.shadow.rows", "outcome", "compared")).isEqualTo(40);
		assertThat(this.meters.get("tensorflux.shadow.evidence")
			.tags("figure", "disagreement", "model", "m", "version", "2")
			.gauge()
			.value()).isOne();

		startShadowing(40, 0);
		assertThat(ask()).isEqualTo(1f);
		assertThat(awaitState(2, VersionStatus.State.REFUSED).detail()).contains("Its rollout rejected it",
				"100.0% differ");
		export(3, 1.01f, "x");
		assertThat(awaitStep(3, Step.PROMOTED)).contains("0.0% differ");
		awaitServed(3);
		assertThat(ask()).isEqualTo(1.01f);
	}

	@Test
	void aVersionThatAlwaysAnswersZeroDoesNotReplaceOneWithSmallScores() throws IOException {
		export(1, 0.02f, "x");
		startShadowing(40, 0);
		export(2, 0, "x");
		assertThat(awaitStep(2, Step.REJECTED)).contains("0.0% differ", "scores move by 100.0%");
		assertThat(this.answers).containsExactly(0.02f);
	}

	@Test
	void aNewExportUnderAPromotedNumberIsTried() throws IOException {
		export(1, 1, "x");
		startShadowing(40, 0);
		export(2, 1.01f, "x");
		awaitStep(2, Step.PROMOTED);
		stop();
		export(2, 10, "x");
		this.answers.clear();
		startShadowing(40, 0);
		awaitStep(2, Step.REJECTED);
		assertThat(this.answers).containsExactly(1f);

		export(2, 1.02f, "x");
		awaitStep(2, Step.PROMOTED);
		awaitServed(2);
		assertThat(ask()).isEqualTo(1.02f);
	}

	@Test
	void filesCopiedOverTheLiveFolderAreTriedBesideIt() throws IOException {
		export(1, 1, "x");
		startShadowing(40, 0.5);
		Path original = this.scratch.resolve("original");
		FileUtils.copyDirectory(this.scratch.resolve("m/1").toFile(), original.toFile());
		export(1, 10, "x");
		assertThat(awaitStep(1, Step.REJECTED)).contains("100.0% differ");
		soon().until(() -> awaitState(1, VersionStatus.State.AVAILABLE).detail().contains("Its rollout rejected it"));
		assertThat(this.answers).containsExactly(1f);
		assertThat(ask()).isEqualTo(1f);

		// The promoted files need no second trial, nor does a note beside them.
		FileUtils.copyDirectory(original.toFile(), this.scratch.resolve("m/1").toFile());
		Files.writeString(this.scratch.resolve("m/1/README"), "Restored.");
		soon().until(() -> awaitState(1, VersionStatus.State.AVAILABLE).refusal().isEmpty());
		startShadowing(40, 0.5);
		assertThat(ask()).isEqualTo(1f);
		assertThat(this.heard).isEmpty();

		export(1, 1.01f, "x");
		assertThat(awaitStep(1, Step.PROMOTED)).contains("failed 0 of");
		soon().until(() -> rollout().describe().get("candidate") == null);
		assertThat(ask()).isEqualTo(1.01f);
	}

	@Test
	void otherFilesUnderARejectedNumberAreNotTheFirstToBeServed() throws IOException {
		export(1, 1, "x");
		startShadowing(40, 0);
		export(2, 10, "x");
		awaitStep(2, Step.REJECTED);
		stop();
		export(1, 2, "x");
		export(2, 20, "x");
		this.answers.clear();
		startShadowing(40, 0);
		awaitStep(2, Step.REJECTED);
		assertThat(this.answers).containsExactly(2f);
	}

	@Test
	void aChangedSignatureCopiedOverAPromotedNumberIsRefusedAlsoAfterARestart() throws IOException {
		export(1, 1, "x");
		startShadowing(40, 0);
		export(2, 1.01f, "x");
		awaitStep(2, Step.PROMOTED);
		awaitServed(2);
		export(2, 1.02f, "renamed");
		soon().until(() -> awaitState(2, VersionStatus.State.AVAILABLE).detail().contains("would break the callers"));
		assertThat(ask()).isEqualTo(1.01f);
		startShadowing(40, 0);
		assertThat(awaitState(2, VersionStatus.State.REFUSED).detail()).contains("would break the callers");
		assertThat(ask()).isEqualTo(1f);
	}

	@Test
	void withoutALastingPlaceNothingIsServed() throws IOException {
		export(1, 1, "x");
		// A file in the folder's place keeps root from writing too.
		Files.createFile(this.scratch.resolve("m/.rollout"));
		assertThatThrownBy(() -> startShadowing(40, 0)).hasMessageContaining("tensorflux.models.m.rollout.state-path");
		assertThat(this.repository.models()).isEmpty();

		this.statePath = this.scratch.resolve("state");
		startShadowing(40, 0);
		export(2, 10, "x");
		awaitStep(2, Step.REJECTED);
		startShadowing(40, 0);
		assertThat(ask()).isEqualTo(1f);
	}

	/** That release kept them beside the model or, if it could not, in its cache. */
	@ParameterizedTest
	@CsvSource({ "true, false", "true, true", "false, true" })
	void verdictsOfTheFirstReleaseCountForTheFilesThatAreFoundFirst(boolean beside, boolean withStatePath)
			throws IOException {
		for (int version = 1; version <= 3; version++) {
			export(version, version, "x");
		}
		UUID location = UUID.nameUUIDFromBytes(this.scratch.resolve("m").toString().getBytes(StandardCharsets.UTF_8));
		FileUtils.copyDirectory(TESTDATA.resolve("stored-0.1.0/verdicts").toFile(),
				this.scratch.resolve(beside ? "m/.rollout" : "fallback/m-" + location).toFile());
		this.statePath = withStatePath ? this.scratch.resolve("state") : null;
		startShadowing(40, 0);
		assertThat(ask()).isEqualTo(2f);
		assertThat(awaitState(3, VersionStatus.State.REFUSED).detail()).contains("an operator rejected it");
		stop();
		export(2, 10, "x");
		startShadowing(40, 0);
		awaitStep(2, Step.REJECTED);
		assertThat(this.answers).containsExactly(1f);
	}

	@Test
	void aStepBeforeTheRegistryIsBoundIsCounted() throws IOException {
		export(1, 1, "x");
		startShadowing(40, 0);
		assertThat(count("tensorflux.rollout.steps", "step", "promoted")).isOne();
	}

	@Test
	void aCandidateAnswersNobodyEvenAfterARestartUntilAnOperatorDecides() throws IOException {
		export(1, 1, "x");
		startShadowing(NEVER_ENOUGH_ROWS, 0);
		assertThatThrownBy(rollout()::promote).hasMessageContaining("nothing to promote");
		assertThatThrownBy(rollout()::reject).hasMessageContaining("nothing to reject");
		assertThatThrownBy(rollout()::rollBack).hasMessageContaining("no earlier version");
		export(2, 2, "x");
		awaitStep(2, Step.SHADOWING);
		startShadowing(NEVER_ENOUGH_ROWS, 0);
		awaitStep(2, Step.SHADOWING);
		assertThatThrownBy(() -> new VersionSelector(2, "").lease(this.repository.model("m")))
			.isInstanceOf(UnknownNameException.class);
		assertThat(this.answers).containsExactly(1f);
		rollout().reject();
		assertThat(awaitStep(2, Step.REJECTED)).contains("an operator rejected it");
		rollout().promote();
		awaitServed(2);
		soon().until(() -> rollout().describe().get("live").asInt() == 2);
		rollout().rollBack();
		awaitServed(1);
		startShadowing(NEVER_ENOUGH_ROWS, 0);
		assertThat(ask()).isEqualTo(1f);
	}

	@Test
	void theLiveVersionOutlastsItsFolderWhileTheNextIsOnTrial() throws IOException {
		export(1, 1, "x");
		startShadowing(40, 0);
		Files.move(this.scratch.resolve("m/1"), this.scratch.resolve("removed"));
		export(2, 10, "x");
		awaitStep(2, Step.REJECTED);
		assertThat(this.answers).containsExactly(1f);
		assertThat(ask()).isEqualTo(1f);
	}

	@Test
	void aCandidateThatFailsOnlyRealCallsIsRejectedForItsErrors() throws IOException {
		export(1, 1, "x");
		startShadowing(40, 0);
		export(2,
				maker -> maker.define("short")
					.input("x", DType.FLOAT32, -1)
					.body((tf, in) -> Map.of("y", tf.gather(tf.constant(new float[2]),
							tf.range(tf.constant(0), tf.size(in.<TFloat32>get(0)), tf.constant(1)), tf.constant(0)))));
		assertThat(awaitStep(2, Step.REJECTED, () -> model().call(Tensor.of(new float[10])))).contains("100.0% fail",
				"INVALID_ARGUMENT");
	}

	@Test
	void aCanaryIsRolledBackIfItsErrorsRiseAndPromotedIfNot() throws IOException {
		export(1, 1, "x");
		startShadowing(40, 0.5);
		export(2,
				maker -> maker.define("picky")
					.input("x", DType.FLOAT32, -1)
					.body((tf, in) -> Map.of("y", tf.debugging.checkNumerics(in.<TFloat32>get(0), "not finite"))));
		awaitStep(2, Step.CANARY);
		assertThat(awaitStep(2, Step.ROLLED_BACK,
				() -> catchThrowable(() -> model().call(Tensor.of(new float[] { Float.NaN })))))
			.contains("as a canary it failed");
		export(3, 1.01f, "x");
		awaitStep(3, Step.CANARY);
		this.answers.clear();
		assertThat(awaitStep(3, Step.PROMOTED)).contains("failed 0 of");
		assertThat(this.answers).containsExactlyInAnyOrder(1f, 1.01f);
		assertThat(this.meters.get("tensorflux.shadow.evidence").gauges()).hasSize(6)
			.allMatch(gauge -> "3".equals(gauge.getId().getTag("version")));
	}

	@Test
	void callsThatChangeStateAreNotCopied() throws IOException {
		export(1, 1, "x");
		startShadowing(40, 0);
		export(2, maker -> {
			TfVariable<TFloat32> count = maker.variable("count", TFloat32.class, Tensor.scalar(0f));
			return maker.define("counts").input("x", DType.FLOAT32, -1).body((tf, in) -> {
				count.assign(tf, tf.math.add(count.read(tf), tf.constant(1f)));
				return Map.of("y", tf.math.mul(in.<TFloat32>get(0), count.read(tf)));
			});
		});
		awaitStep(2, Step.SHADOWING);
		IntStream.range(0, 50).forEach(i -> ask());
		assertThat(rollout().describe().toString()).contains("by hand", "\"rows\":0");
		rollout().promote();
		awaitServed(2);
		assertThat(ask()).isEqualTo(1f);
	}

}
