package io.tensorflux;

import java.nio.file.Path;
import java.util.List;

/** The models of an application, by name. Safe to use from many threads. */
public interface ModelRepository {

	/** Returns the models being served, sorted by name. */
	List<TfModel> models();

	/**
	 * Returns one model.
	 * @throws UnknownNameException if none has that name
	 */
	TfModel model(String name);

	/**
	 * Starts serving a SavedModel, or the highest version in a folder, under a new name.
	 * @throws ConfigurationException if the name is taken
	 * @throws ModelLoadException if the model is missing or broken
	 */
	TfModel load(String name, Path location);

}
