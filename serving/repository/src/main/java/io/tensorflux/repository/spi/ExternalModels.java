package io.tensorflux.repository.spi;

import java.lang.System.Logger.Level;
import java.util.Set;

import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;

/**
 * The models that a program serves itself, as the ready server does for its config file.
 * They may have properties without having a location there.
 *
 * @param names their names
 * @param awaited the names of models in the properties that may be absent at start-up
 */
public record ExternalModels(Set<String> names, Set<String> awaited) {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	/**
	 * Throws a model's failure, but lets start-up go on if the model's folder is still
	 * empty or absent, as TF Serving does. The folder is watched either way.
	 */
	public static void waitOrThrow(ModelSource location, ModelLoadException failure) {
		if (!location.isEmpty()) {
			throw failure;
		}
		LOG.log(Level.WARNING, "Waiting for a first version in " + location + ", which is empty or absent.");
	}

}
