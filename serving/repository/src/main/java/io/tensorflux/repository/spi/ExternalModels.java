package io.tensorflux.repository.spi;

import java.lang.System.Logger.Level;
import java.util.Set;

import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;

/**
 * Models that something other than the properties puts into the repository, so that they
 * may have properties but no location.
 *
 * @param names their names
 * @param awaited the names of models in the properties that may be absent at start-up
 */
public record ExternalModels(Set<String> names, Set<String> awaited) {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	/**
	 * Lets start-up go on if the model's folder is still empty or absent, as TF Serving
	 * does. It is watched either way.
	 */
	public static void waitOrThrow(ModelSource location, ModelLoadException failure) {
		if (!location.isEmpty()) {
			throw failure;
		}
		LOG.log(Level.WARNING, "Waiting for a first version in " + location + ", which is empty or absent.");
	}

}
