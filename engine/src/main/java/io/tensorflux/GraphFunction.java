package io.tensorflux;

import java.util.Map;

/**
 * Something that can be called with tensors: a SavedModel's signature, or a traced Java
 * method. It is safe to call from many threads.
 * <p>
 * A call blocks until it has the answer, so keep it off event loops. It throws
 * {@link InvalidInputException} if names, types or shapes do not fit the signature,
 * {@link ClosedException} once its model or context is closed, and a plain
 * {@link TfException} with TensorFlow's code if the graph fails, times out or is
 * cancelled.
 */
public interface GraphFunction {

	/**
	 * Returns the signature's key, such as {@code serving_default}, or the traced
	 * function's name.
	 */
	String name();

	/** Returns what it takes and gives. */
	FunctionSignature signature();

	/** Calls it with arguments by name. */
	Tensors call(Tensors arguments);

	/** Calls it with arguments by name. */
	default Tensors call(Map<String, Tensor> arguments) {
		return call(Tensors.of(arguments));
	}

	/**
	 * Calls it with arguments by position. A SavedModel's inputs have no order, so this
	 * is refused if it has several.
	 */
	Tensors call(Tensor... arguments);

	/**
	 * Returns its operations. For a traced function that is not fully declared, those of
	 * its latest trace.
	 * @throws UnsupportedOperationException if it has no graph, as a fake or a function
	 * of your own. Such a function is not batched.
	 */
	default FunctionGraph graph() {
		throw new UnsupportedOperationException("The function '" + name() + "' has no graph");
	}

}
