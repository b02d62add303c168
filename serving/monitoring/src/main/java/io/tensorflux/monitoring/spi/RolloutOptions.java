package io.tensorflux.monitoring.spi;

import java.nio.file.Path;
import java.util.Map;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;

/**
 * What a new version must show before it takes over.
 *
 * @param minRows the rows that are compared before the verdict, and again answered as a
 * canary
 * @param tolerance how far a float may move, as a share of the largest value of its row,
 * or of 1 if that is smaller
 * @param maxDisagreement the share of rows that may move further
 * @param maxTopClassChange the share of rows whose highest score may be at another place
 * @param maxErrorRate the share of rows that only the new version may fail
 * @param maxLatencyRatio how many times as long the new version may take
 * @param canaryShare the share of live calls that it answers before it takes over, or
 * zero for none
 * @param statePath the folder for verdicts, or null to keep them with the model
 */
public record RolloutOptions(long minRows, double tolerance, double maxDisagreement, double maxTopClassChange,
		double maxErrorRate, double maxLatencyRatio, double canaryShare, @Nullable Path statePath) {

	/** The default tolerance, and the default share of rows that may disagree. */
	public static final double DEFAULT_SHARE = 0.05;

	public static final double DEFAULT_ERROR_RATE = 0.001;

	public RolloutOptions {
		if (minRows < 1 || !(tolerance >= 0) || !(maxLatencyRatio > 0)) {
			throw new ConfigurationException(
					"A rollout has min-rows %s, tolerance %s and max-latency-ratio %s.".formatted(minRows, tolerance,
							maxLatencyRatio),
					"Give at least one row, a tolerance of zero or more, and a positive ratio.");
		}
		Map.of("max-disagreement", maxDisagreement, "max-top-class-change", maxTopClassChange, "max-error-rate",
				maxErrorRate, "canary-share", canaryShare)
			.forEach((name, share) -> {
				if (!(share >= 0 && share <= 1)) {
					throw new ConfigurationException("A rollout has " + name + " " + share + ".",
							"Give a share from 0 to 1, such as 0.05 for five percent.");
				}
			});
	}

	/**
	 * Returns the share of pairs of rows that a score may put in the other order. Each
	 * row may move by the tolerance, and some by any amount, so the limit rises with
	 * both. It does not fall with them, as they are no measure for small scores.
	 */
	public double maxRankChange() {
		return Math.max(2 * DEFAULT_SHARE, this.tolerance + this.maxDisagreement);
	}

	/** Returns the share of a score's total that may move. */
	public double maxScoreChange() {
		return 2 * maxRankChange();
	}

}
