package io.tensorflux.monitoring.internal;

import java.util.Arrays;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.Tensor;
import io.tensorflux.monitoring.spi.RolloutOptions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/** Fraud scores: nearly all are under 0.05, and one row in fifty is near 0.9. */
class ScoreChangesTests {

	private static final RolloutOptions DEFAULTS = new RolloutOptions(1000, 0.05, 0.05, 0.05, 0.001, 2, 0, null);

	private static final double[] SCORES = new Random(1).doubles(2000)
		.map(even -> (even > 0.98) ? even - 0.1 : 0.03 * even * even)
		.toArray();

	private static boolean passes(Tensor before, Tensor after) {
		ScoreChanges changes = new ScoreChanges();
		changes.add("y", before, after);
		return changes.scoreChange() <= DEFAULTS.maxScoreChange() && changes.rankChange() <= DEFAULTS.maxRankChange();
	}

	/** Puts each score last in a row of probabilities, or alone if the width is 1. */
	private static Tensor rows(int width, DoubleUnaryOperator change) {
		return Tensor.of(Arrays.stream(SCORES)
			.map(change)
			.flatMap(score -> IntStream.range(0, width)
				.mapToDouble(i -> (i == width - 1) ? score : (i == 0) ? 1 - score : 0))
			.toArray(), SCORES.length, width);
	}

	@ParameterizedTest
	@ValueSource(ints = { 1, 2, 5 })
	void aScoreIsJudgedOnItsOwnScale(int width) {
		Tensor live = rows(width, score -> score);
		Random noise = new Random(2);
		assertThat(passes(live, rows(width, score -> score * (1 + 0.03 * noise.nextGaussian())))).isTrue();
		assertThat(passes(live, rows(width, score -> 0))).isFalse();
		assertThat(passes(live, rows(width, score -> score / 2))).isFalse();
		assertThat(passes(live, rows(width, score -> (score > 0.5) ? score : 0.03 - score))).isFalse();
		assertThat(passes(live, rows(width, score -> Math.min(score, 0.04)))).isFalse();
		assertThat(passes(live, rows(width, score -> (score > 0.5) ? score : 0.01))).isFalse();
	}

	@Test
	void theFiguresAreThoseOfAPlainCount() {
		ScoreChanges changes = new ScoreChanges();
		changes.add("y", Tensor.of(new double[] { 1, 2, 3 }), Tensor.of(new double[] { 2, 1, 2 }));
		// A pair with the gap 1 is turned, one with the gap 2 is tied, and each row moves
		// by 1.
		assertThat(changes.rankChange()).isCloseTo((1 + Math.sqrt(2) / 2) / (2 + Math.sqrt(2)), within(1e-12));
		assertThat(changes.scoreChange()).isEqualTo(3.0 / (2 + 2 + 3));
	}

	/**
	 * Three of ten classes occur. Both versions are sure of them, and guess at the rest.
	 */
	@Test
	void aRetrainedClassifierPasses() {
		Random random = new Random(3);
		Supplier<Tensor> trained = () -> Tensor.of(IntStream.range(0, 10_000).mapToDouble(i -> {
			double doubt = Math.pow(10, -2 - 8 * random.nextDouble());
			return (i % 10 == i / 10 % 3) ? 1 - doubt : doubt / 9;
		}).toArray(), 1000, 10);
		assertThat(passes(trained.get(), trained.get())).isTrue();
	}

	@Test
	void tighterLimitsOnRowsLeaveThoseOnScores() {
		assertThat(new RolloutOptions(1, 0.001, 0, 0, 0, 2, 0, null).maxScoreChange()).isEqualTo(0.2);
		assertThat(new RolloutOptions(1, 0.25, 0.25, 0, 0, 2, 0, null).maxScoreChange()).isEqualTo(1);
	}

	@Test
	void aConstantDoesNotReplaceScoresThatLieCloseTogether() {
		assertThat(passes(rows(1, score -> 1 - score / 10), rows(1, score -> 1))).isFalse();
	}

	@Test
	void wideRowsOfSmallValuesAreJudgedAsAWhole() {
		Tensor live = Tensor.of(Arrays.stream(SCORES).map(score -> score / 100).toArray(), 20, 100);
		assertThat(passes(live, Tensor.of(Arrays.stream(SCORES).map(score -> score / 101).toArray(), 20, 100)))
			.isTrue();
		assertThat(passes(live, Tensor.of(Arrays.stream(SCORES).map(score -> score / 300).toArray(), 20, 100)))
			.isFalse();
	}

	@Test
	void aRareFlagMustStillBeRaised() {
		boolean[] flags = new boolean[1000];
		Arrays.fill(flags, 0, 20, true);
		Tensor live = Tensor.of(flags);
		Arrays.fill(flags, 0, 6, false);
		assertThat(passes(live, Tensor.of(flags))).isTrue();
		assertThat(passes(live, Tensor.of(new boolean[1000]))).isFalse();
	}

}
