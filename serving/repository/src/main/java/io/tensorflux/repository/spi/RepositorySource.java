package io.tensorflux.repository.spi;

import java.util.Map;

import io.tensorflux.ModelLoadException;

/** A place that holds several models, each under its name. */
@FunctionalInterface
public interface RepositorySource extends WatchedSource {

	/**
	 * Returns the models, or throws {@link ModelLoadException} if the place cannot be
	 * read. It waits for no network.
	 */
	Map<String, ModelSource> models();

}
