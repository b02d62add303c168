package io.tensorflux;

import java.util.List;

/**
 * A model by name. Its functions call whichever version is being served at the time, so
 * they can be kept in a field. Safe to use from many threads.
 */
public interface TfModel {

	/** Returns the name that it has in the properties or the repository. */
	String name();

	/**
	 * Returns the versions being served, the highest first. The repository owns them, so
	 * closing one does nothing.
	 */
	List<ModelVersion> versions();

	/**
	 * Returns one of the versions being served.
	 * @throws UnknownNameException if it is not among them
	 */
	ModelVersion version(long version);

	/**
	 * Returns the version that a label, such as {@code stable}, names. It follows the
	 * label when that moves, so its number can change. Closing it does nothing.
	 * @throws UnknownNameException if there is no such label
	 */
	ModelVersion label(String label);

	/**
	 * Returns a signature as a function. Each call goes to the highest version, or to one
	 * of the model's split.
	 * @throws UnknownNameException if there is no such signature
	 * @throws UnsupportedSignatureException if it cannot run here, or has a type that no
	 * {@link Tensor} holds
	 */
	GraphFunction function(String signature);

	/** Returns the function for {@link ModelVersion#DEFAULT_SIGNATURE}. */
	default GraphFunction function() {
		return function(ModelVersion.DEFAULT_SIGNATURE);
	}

}
