package io.tensorflux;

/**
 * What runs the faster graph of a model or traced function. Whichever it is, a faster
 * graph is used only if it gives the saved graph's answers.
 */
public enum Backend {

	/** Measures each back end and the saved graph at load, and keeps the fastest. */
	AUTO,

	/**
	 * Runs the faster graph on TensorFlow without measuring, so that replicas and tests
	 * all make the same choice.
	 */
	TENSORFLOW,

	/**
	 * Runs as much of the faster graph as it can on ONNX Runtime, and the rest on
	 * TensorFlow, without measuring.
	 */
	ONNX

}
