package io.tensorflux.autoconfigure;

import java.util.List;
import java.util.Objects;
import java.util.Set;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationPropertiesSource;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

import io.tensorflux.monitoring.spi.DriftOptions;
import io.tensorflux.monitoring.spi.RequestLogOptions;
import io.tensorflux.monitoring.spi.RolloutOptions;

/** The properties of one model's rollouts, drift and request log. */
final class MonitoringProperties {

	private MonitoringProperties() {
	}

	/** How a version that has passed admission takes over. */
	enum Strategy {

		/** It takes over at once. */
		IMMEDIATE,

		/** It is first compared with the live version, on copies of live calls. */
		SHADOW

	}

	/**
	 * How a new version takes over.
	 *
	 * @param strategy With immediate, a new version takes over at once. With shadow, it
	 * is first tried on copies of live calls.
	 * @param minRows Rows to compare before the verdict, and again to answer as a canary.
	 * @param tolerance How far a float may move, as a share of its row's largest value,
	 * or of 1 if that is smaller. Other types must be equal.
	 * @param maxDisagreement Share of rows that may differ by more than the tolerance.
	 * @param maxTopClassChange Share of rows whose highest score may be at another place.
	 * By default max-disagreement.
	 * @param maxErrorRate Share of rows that only the new version may fail. Taking 30
	 * seconds counts as failing.
	 * @param maxLatencyRatio How many times as long it may take, at the median. Less than
	 * 0.25 ms more never counts.
	 * @param canaryShare Share of live calls that it answers between the shadow and its
	 * promotion.
	 * @param statePath Folder for verdicts and refusals, if they cannot be written beside
	 * the versions.
	 */
	@ConfigurationPropertiesSource
	record Rollout(@DefaultValue("immediate") Strategy strategy, @DefaultValue("1000") long minRows,
			@DefaultValue("" + RolloutOptions.DEFAULT_SHARE) double tolerance,
			@DefaultValue("" + RolloutOptions.DEFAULT_SHARE) double maxDisagreement, @Nullable Double maxTopClassChange,
			@DefaultValue("" + RolloutOptions.DEFAULT_ERROR_RATE) double maxErrorRate,
			@DefaultValue("2") double maxLatencyRatio, @DefaultValue("0") double canaryShare,
			@Nullable String statePath) {

		RolloutOptions toOptions() {
			return new RolloutOptions(this.minRows, this.tolerance, this.maxDisagreement,
					Objects.requireNonNullElse(this.maxTopClassChange, this.maxDisagreement), this.maxErrorRate,
					this.maxLatencyRatio, this.canaryShare, ModelLocations.fileIfGiven(this.statePath));
		}

	}

	/**
	 * How traffic is compared with a baseline.
	 *
	 * @param enabled Whether traffic is watched for drift.
	 * @param windowRows Recent rows that are compared, and first rows that make a
	 * baseline.
	 * @param exclude Inputs and outputs that are not watched.
	 * @param showValues Inputs and outputs whose bins show callers' values. Other bins
	 * may be only numbered.
	 */
	@ConfigurationPropertiesSource
	record Drift(@DefaultValue("false") boolean enabled, @DefaultValue("1000") int windowRows,
			@DefaultValue List<String> exclude, @DefaultValue List<String> showValues) {

		DriftOptions toOptions() {
			return new DriftOptions(this.windowRows, Set.copyOf(this.exclude), Set.copyOf(this.showValues));
		}

	}

	/**
	 * What is recorded of calls.
	 *
	 * @param enabled Whether calls are recorded.
	 * @param sampleRate Share of answered requests and stream rows that are recorded.
	 * @param exclude Inputs and outputs to leave out. A version that lacks one of them is
	 * refused.
	 * @param path Folder for the files, one for each replica. Without it, a
	 * RequestLogSink bean takes the calls.
	 * @param maxFileSize Size at which a new file is begun.
	 * @param maxFiles Files that are kept.
	 */
	@ConfigurationPropertiesSource
	record RequestLog(@DefaultValue("false") boolean enabled, @DefaultValue("0.01") double sampleRate,
			@DefaultValue List<String> exclude, @Nullable String path, @DefaultValue("64MB") DataSize maxFileSize,
			@DefaultValue("10") int maxFiles) {

		RequestLogOptions toOptions() {
			return new RequestLogOptions(this.sampleRate, Set.copyOf(this.exclude),
					ModelLocations.fileIfGiven(this.path), this.maxFileSize.toBytes(), this.maxFiles);
		}

	}

}
