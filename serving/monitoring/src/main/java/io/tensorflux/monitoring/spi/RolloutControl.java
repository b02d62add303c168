package io.tensorflux.monitoring.spi;

import java.util.Map;
import java.util.Optional;

import tools.jackson.databind.JsonNode;

/**
 * Lets an operator watch and decide one model's rollout. A decision throws a
 * {@link io.tensorflux.TfException} if there is no version that it could apply to.
 */
public interface RolloutControl {

	/** Returns the phase, the evidence and the verdicts, as the endpoint shows them. */
	JsonNode describe();

	/** Returns the outputs that the current trial, or else the last one, has compared. */
	Optional<ComparedOutputs> comparedOutputs();

	/** Promotes the candidate or, if there is none, the highest rejected version. */
	void promote();

	/** Rejects the candidate. */
	void reject();

	/**
	 * Rejects the canary or, if there is none, the live version, which goes on answering
	 * until the version before it is loaded.
	 */
	void rollBack();

	/** How two versions' outputs were spread over the same rows, by a title for each. */
	record ComparedOutputs(long oldVersion, long newVersion, long rows, Map<String, Histogram> histograms) {
	}

}
