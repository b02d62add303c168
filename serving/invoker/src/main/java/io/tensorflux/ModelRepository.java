package io.tensorflux;

import java.nio.file.Path;
import java.util.List;

/**
 * The models of an application, by name. It watches their folders, and serves a version
 * only once that has passed admission. Safe to use from many threads.
 */
public interface ModelRepository {

	/** Returns the models being served, sorted by name. */
	List<TfModel> models();

	/**
	 * Returns one model.
	 * @throws UnknownNameException if none of that name is being served
	 */
	TfModel model(String name);

	/**
	 * Starts serving and watching a SavedModel, or a folder of versions, under that name.
	 * The files are taken to be complete, so it does not wait for a quiet period.
	 * <p>
	 * If the model is being served from the same folder of versions already, this swaps
	 * in what is new there, such as the latest {@linkplain TfContext#export export}, and
	 * returns when that is done.
	 * @throws ConfigurationException if a model of that name is being served from
	 * elsewhere
	 * @throws ModelLoadException if no version is admitted, or the new one is refused;
	 * what was being served still is
	 */
	TfModel load(String name, Path location);

	/**
	 * Admits a model's versions afresh, and returns when that is done. This also brings
	 * back a model that was unloaded.
	 * @throws UnknownNameException if there is no such model, even in the repository's
	 * folder
	 * @throws ModelLoadException if its storage fails, or its highest version is refused;
	 * what was being served still is
	 */
	TfModel reload(String name);

	/**
	 * Lets the highest version take over that is held back for how it differs from the
	 * live one, as by a changed signature, and returns when that is done. If the model
	 * has a rollout, the version goes on trial.
	 * @return false if no version is held back
	 * @throws UnknownNameException if there is no such model
	 * @throws ModelLoadException if the version is refused for another reason
	 */
	default boolean promote(String name) {
		return false;
	}

	/**
	 * Stops serving a model until it is loaded again. Running calls finish, and later
	 * ones throw {@link ClosedException}.
	 * @throws UnknownNameException if there is no such model
	 */
	void unload(String name);

	/**
	 * Returns where each version stands, by model and then the highest first. Of retired
	 * versions, each model keeps its last ten.
	 */
	List<VersionStatus> status();

	/** Describes each folder that is missing, emptied or unreadable at present. */
	List<String> storageFaults();

}
