package io.tensorflux;

import java.util.List;

/**
 * The operations of a function, nested functions included, and new functions made from
 * them. Immutable.
 * <p>
 * An operation inside a nested function is named by its path, such as
 * {@code StatefulPartitionedCall/dense_1/Relu}, and a tensor as {@code operation:index}.
 * Where a name is asked for, its last parts are enough if only one operation ends so, and
 * {@code :0} may be left out. A derived function takes the same inputs as the original
 * and shares its variables. One made from a SavedModel lives as long as the model, so
 * derive it once and keep it. One made from a {@code TfModel} follows its swaps.
 */
public interface FunctionGraph {

	/**
	 * Returns every operation. Those of a nested function follow the one that calls it.
	 */
	List<GraphNode> operations();

	/**
	 * Returns one operation.
	 * @throws UnknownNameException if none, or several, have that name
	 */
	GraphNode operation(String name);

	/**
	 * Derives a function that returns these tensors under the names given, and runs only
	 * what they need. They may not be inside a branch or loop.
	 */
	GraphFunction returning(String... tensors);

	/**
	 * Derives a function that runs this operation and what it needs, and returns nothing.
	 */
	GraphFunction running(String operation);

	/**
	 * Derives a function in which one input of an operation comes from another tensor of
	 * the same nested function, of the same type and a compatible shape.
	 */
	GraphFunction rewiring(String operation, int input, String tensor);

	/** Derives a function in which one input of an operation is a constant. */
	GraphFunction rewiring(String operation, int input, Tensor value);

}
