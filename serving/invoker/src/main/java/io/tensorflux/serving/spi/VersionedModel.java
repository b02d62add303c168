package io.tensorflux.serving.spi;

import java.util.Map;
import java.util.function.Consumer;

import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.VersionSource;

/** A model of the repository, whose versions come and go. */
public interface VersionedModel extends TfModel {

	/** Holds the version that the selector leads to now, so that no swap frees it. */
	Lease<ModelVersion> lease(VersionSelector selector);

	/**
	 * Checks the versions that a selector leads to, now and before each admission. If one
	 * that is being served fails the check, an older one may take its place.
	 * @param key replaces an earlier check that had an equal key
	 * @param check throws if a version does not fit
	 */
	void require(Object key, VersionSelector selector, Consumer<ModelVersion> check);

	/** Returns what a traced function follows the selector's versions by. */
	VersionSource source(VersionSelector selector);

	/** Returns the labels in effect. */
	Map<String, Long> labels();

	/** Returns the weights of the split in effect, by version. */
	Map<Long, Integer> split();

	/**
	 * Returns the version for a caller that names none and should not hop between them:
	 * its last one while that has a share of the split, and never a canary.
	 */
	long steadyVersion(long last);

	/** Returns the invoker of the context that the model is loaded in. */
	Invoker invoker();

}
