package io.tensorflux;

/**
 * What runs the faster graph of a model or traced function. Whichever it is, a faster
 * graph is used only if it gives the saved graph's answers.
 */
public enum Backend {

	/** Measures at load, and keeps the saved graph where that is faster. */
	AUTO,

	/**
	 * Runs the faster graph on TensorFlow without measuring, so that replicas and tests
	 * all make the same choice.
	 */
	TENSORFLOW

}
