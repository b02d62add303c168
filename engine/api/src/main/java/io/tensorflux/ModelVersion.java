package io.tensorflux;

import java.util.List;

/**
 * One loaded SavedModel. One from {@link TfContext#load} is freed by {@link #close()} or
 * with its context; one from a {@code TfModel} belongs to the repository. Safe to use
 * from many threads.
 */
public interface ModelVersion extends AutoCloseable {

	/** The signature that Python exports unless told otherwise. */
	String DEFAULT_SIGNATURE = "serving_default";

	/**
	 * Returns the model's name. Outside a repository it is the name of the model's
	 * folder.
	 */
	String name();

	/**
	 * Returns the number of the version's folder, or 1 if its name is no number. For a
	 * label, it changes when the label moves.
	 */
	long version();

	/**
	 * Returns the names of all signatures, sorted, including any that cannot be called.
	 */
	List<String> signatureNames();

	/**
	 * Returns a signature as a function.
	 * @throws UnknownNameException if there is no such signature
	 * @throws UnsupportedSignatureException if it cannot run here, or has a type that no
	 * {@link Tensor} holds
	 */
	GraphFunction function(String signature);

	/** Returns the function for {@link #DEFAULT_SIGNATURE}. */
	default GraphFunction function() {
		return function(DEFAULT_SIGNATURE);
	}

	/**
	 * Refuses new calls, waits for running ones as {@link TfContext#close()} does, and
	 * frees the model. Closing twice is harmless, and closing one from a {@code TfModel}
	 * does nothing.
	 */
	@Override
	void close();

}
