package io.tensorflux;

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
}
