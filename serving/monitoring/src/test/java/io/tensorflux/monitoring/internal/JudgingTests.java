package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.monitoring.spi.RolloutOptions;
import io.tensorflux.repository.internal.FolderSource;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;

class JudgingTests {

	private static final RolloutOptions LIMITS = new RolloutOptions(1000, 0.05, 0.05, 0.05, 0.001, 2, 0.5, null);

	private static List<CallOutput> call(boolean fails) {
		CallInput input = CallInput.arguments(Tensors.of("x", Tensor.of(new float[1])));
		return List.of(fails ? CallOutput.failed(input, new InvalidInputException("Bad.", ""))
				: CallOutput.answered(input, input.tensors()));
	}

	@Test
	void rowsDifferBeyondTheToleranceOrInTheirTopClass() {
		Tensors before = Tensors.of("p",
				Tensor.of(new float[] { 0.9f, 0.1f, 0.51f, 0.49f, 0.9f, 0.1f, Float.NaN, 0, 200, 100 }, 5, 2));
		Tensors after = Tensors.of("p",
				Tensor.of(new float[] { 0.8f, 0.2f, 0.49f, 0.51f, Float.NaN, 0.1f, Float.NaN, 0, 209, 100 }, 5, 2));
		RowChanges changes = RowChanges.between(before, after, 5, 0.05);
		assertThat(changes.differing().stream()).containsExactly(0, 2);
		assertThat(changes.otherTopClass().stream()).containsExactly(1);
		assertThat(
				RowChanges.between(before, Tensors.of("renamed", before.single()), 5, 0.05).differing().cardinality())
			.isEqualTo(5);
	}

	@Test
	void aSmallFloatMayMoveByTheWholeToleranceAndOtherTypesNotAtAll() {
		assertThat(RowChanges
			.between(Tensors.of("p", Tensor.of(new float[] { 0, 0.01f, 0 })),
					Tensors.of("p", Tensor.of(new float[] { 0.04f, 0.05f, 0.06f })), 3, 0.05)
			.differing()
			.stream()).containsExactly(2);
		assertThat(RowChanges
			.between(Tensors.of("n", Tensor.of(new int[] { 1000, 7 })),
					Tensors.of("n", Tensor.of(new int[] { 1001, 7 })), 2, 0.05)
			.differing()
			.stream()).containsExactly(0);
	}

	@Test
	void slownessCountsOnlyAboveTheNoise() {
		VersionComparison tiny = new VersionComparison(LIMITS);
		tiny.timed(20_000, 90_000);
		assertThat(tiny.brokenLimits()).isEmpty();
		VersionComparison heavy = new VersionComparison(LIMITS);
		heavy.timed(2_000_000, 9_000_000);
		assertThat(heavy.brokenLimits()).containsExactly("max-latency-ratio 2.0");
	}

	@Test
	void badInputThatHitsBothVersionsIsNotTheCanarysFault() {
		Random random = new Random(7);
		CanaryErrors errors = new CanaryErrors(LIMITS);
		IntStream.range(0, 1000).forEach(i -> errors.add(false, call(random.nextInt(20) == 0)));
		while (!errors.isComplete()) {
			errors.add(random.nextBoolean(), call(random.nextInt(20) == 0));
			assertThat(errors.hasRisen()).isFalse();
		}
		IntStream.range(0, 80).forEach(i -> errors.add(true, call(true)));
		assertThat(errors.hasRisen()).isTrue();
	}

	@Test
	void replicasShareVerdictsAndALostFolderForgetsNone(@TempDir Path folder) throws IOException {
		FolderSource source = new FolderSource(folder);
		VerdictStore one = new VerdictStore("m", null, folder);
		VerdictStore other = new VerdictStore("m", null, folder);
		one.refresh(source);
		other.refresh(source);
		one.record(6, "abc", false, "it differs.");
		other.record(6, "abc", true, "it is alike.");
		assertThat(other.on(6, "abc").orElseThrow().reason()).isEqualTo("it differs.");
		assertThat(other.on(6, "def")).isEmpty();
		assertThat(LongStream.rangeClosed(4, 7).filter(other::predatesRollouts)).containsExactly(4L, 5L);

		Files.delete(folder.resolve(".rollout/6.abc.1.rejected"));
		other.refresh(source);
		assertThat(folder.resolve(".rollout/6.abc.1.rejected")).exists();
		other.overrule(6, "abc", true, "by hand.");
		one.refresh(source);
		assertThat(one.on(6, "abc").orElseThrow().promoted()).isTrue();
	}

	@Test
	void aVerdictThatCannotBeWrittenStillHoldsAndIsWrittenLater(@TempDir Path folder) throws IOException {
		VerdictStore verdicts = new VerdictStore("m", null, folder);
		verdicts.refresh(new FolderSource(folder));
		Files.delete(folder.resolve(".rollout"));
		Files.createFile(folder.resolve(".rollout"));
		verdicts.record(2, "abc", false, "it differs.");
		assertThat(verdicts.on(2, "abc")).isPresent();
		Files.delete(folder.resolve(".rollout"));
		verdicts.refresh(new FolderSource(folder));
		assertThat(folder.resolve(".rollout/2.abc.1.rejected")).exists();
	}

	@Test
	void shadowWorkWaitsForAFreeCoreAndWhatDoesNotFitIsDropped() throws InterruptedException {
		try (TfContext context = TfContext.builder().lazy(true).build()) {
			ShadowScheduler capacity = new ShadowScheduler(ManagedContext.of(context).threads());
			List<Consumer<CallResult>> live = IntStream.range(0, Runtime.getRuntime().availableProcessors())
				.mapToObj(i -> capacity.intercept(null, List.of(), null))
				.toList();
			CountDownLatch ran = new CountDownLatch(1);
			AtomicInteger dropped = new AtomicInteger();
			IntStream.range(0, 3).forEach(i -> capacity.offer(1 << 30, ran::countDown, dropped::incrementAndGet));
			assertThat(dropped).hasValue(2);
			assertThat(ran.await(50, TimeUnit.MILLISECONDS)).isFalse();
			live.get(0).accept(null);
			assertThat(ran.await(30, TimeUnit.SECONDS)).isTrue();
		}
	}

}
