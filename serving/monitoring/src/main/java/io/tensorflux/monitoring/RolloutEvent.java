package io.tensorflux.monitoring;

/**
 * One step of a rollout. In Spring it is published as an application event, on a thread
 * of the repository or the rollout, so keep listeners short.
 *
 * @param model the model's name
 * @param version the version that took the step
 * @param step what happened
 * @param reason the evidence, or who decided
 */
public record RolloutEvent(String model, long version, Step step, String reason) {

	/** What can happen to a version. */
	public enum Step {

		/** It began to get copies of live calls. */
		SHADOWING,

		/** It began to answer a share of live calls. */
		CANARY,

		/** It takes over. */
		PROMOTED,

		/** It is turned down before it answered anyone. */
		REJECTED,

		/** It is turned down after it answered callers. */
		ROLLED_BACK

	}

}
