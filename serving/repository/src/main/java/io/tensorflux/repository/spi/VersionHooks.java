package io.tensorflux.repository.spi;

import java.util.concurrent.Executor;

import io.tensorflux.spi.LoadedVersion;

/** Lets another module take part in the life of a repository's versions. */
public interface VersionHooks {

	VersionHooks NONE = new VersionHooks() {
	};

	/**
	 * Sees each version at the end of its admission, on the loading thread, and may throw
	 * to refuse it.
	 */
	default void prepare(LoadedVersion version) {
	}

	/**
	 * Returns the rollout of a model that is being added.
	 * @param review has the repository ask the rollout again, and waits for that
	 * @param events runs users' listeners in order with the model's other events, so that
	 * no update waits for them
	 */
	default Rollout rollout(String model, Runnable review, Executor events) {
		return Rollout.NONE;
	}

}
