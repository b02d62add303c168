package io.tensorflux.spi;

import io.tensorflux.ModelVersion;

/**
 * Picks the version of a model that is being served at the time. Two sources that always
 * pick the same version are equal.
 */
public interface VersionSource {

	/** Holds the version that it picks now, or throws if there is none. */
	Lease<ModelVersion> lease();

	/**
	 * Runs the check on each new version before that is picked. The check is held weakly,
	 * and this method never blocks.
	 */
	void watch(Check check);

	void unwatch(Check check);

	/**
	 * Requires the served version to pass the check. If it fails and an older one passes,
	 * this switches to the older one and waits for that. If none passes, it throws.
	 */
	void require(Check check);

	/** What a user of the model needs of each of its versions. */
	@FunctionalInterface
	interface Check {

		/** Throws if the version would break the user. */
		void check(VersionSource source, ModelVersion candidate);

	}

}
