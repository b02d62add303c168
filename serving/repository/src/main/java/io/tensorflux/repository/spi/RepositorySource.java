package io.tensorflux.repository.spi;

import java.util.Map;

import io.tensorflux.ModelLoadException;

/** A place that holds several models, each under its name. */
@FunctionalInterface
public interface RepositorySource {

	/**
	 * Returns the models, or throws {@link ModelLoadException} if the place cannot be
	 * read. It waits for no network.
	 */
	Map<String, ModelSource> models();

	/** Looks again now, if {@link #models()} answers from an earlier look. */
	default void refresh() {
	}

}
