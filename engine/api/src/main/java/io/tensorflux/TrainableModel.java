package io.tensorflux;

import java.util.List;

/**
 * A private copy of a SavedModel, whose variables can be trained. Nothing that is done to
 * it reaches a model that is being served, or another copy. Safe to use from many
 * threads.
 * <p>
 * Its functions do what their signatures did when they were exported. One that was
 * exported for inference keeps dropout off, and batch normalisation on its stored
 * statistics. Convolutions with groups, which Keras compiles with XLA, become ordinary
 * ones, so they are trained and exported like any other layer.
 *
 * @see TfContext#loadTrainable
 */
public interface TrainableModel extends AutoCloseable {

	/**
	 * Returns the variables that its signatures use, in Python's order and with its
	 * trainable flags. Their names are Python's without the {@code :0}, such as
	 * {@code dense/kernel}. They are among {@link TfContext#variables()}, but take no
	 * name there.
	 */
	List<TfVariable<?>> variables();

	/**
	 * Returns the first variable of that name.
	 * @throws UnknownNameException if there is none
	 */
	TfVariable<?> variable(String name);

	/** Returns the names of all signatures, sorted. */
	List<String> signatureNames();

	/**
	 * Returns a signature as a function of the variables as they are at each call.
	 * Gradients pass through {@link GraphFunction#apply} to them. Its inputs are in the
	 * order of their names, and none may be left out.
	 * @throws UnknownNameException if there is no such signature
	 */
	TracedFunction function(String signature);

	/** Returns the function for {@link ModelVersion#DEFAULT_SIGNATURE}. */
	default TracedFunction function() {
		return function(ModelVersion.DEFAULT_SIGNATURE);
	}

	/**
	 * Frees the copy before its context does, with its variables and their optimisers'
	 * state. Functions that use it fail from then on. Closing twice is harmless.
	 */
	@Override
	void close();

}
