package io.tensorflux.spi;

import io.tensorflux.ModelVersion;

/**
 * Leads to the version of a model that is being served at the time. Two that always lead
 * to the same version are equal.
 */
public interface VersionSource {

	/** Holds the version that it leads to now, or throws if there is none. */
	Lease<ModelVersion> lease();

	/**
	 * Has each version checked before this leads to it. The check is held weakly. This
	 * never blocks.
	 */
	void watch(Check check);

	void unwatch(Check check);

	/**
	 * Has an older version served if the present one fails the check and the older one
	 * passes it, and waits for that. Otherwise it throws why the check failed.
	 */
	void require(Check check);

	/** What a user of the model needs of each of its versions. */
	@FunctionalInterface
	interface Check {

		/** Throws if the version would break the user. */
		void check(VersionSource source, ModelVersion candidate);

	}

}
