package io.tensorflux;

import java.util.List;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;

/**
 * A function written in Java and compiled to a graph: once if it is fully declared, and
 * otherwise for the types and shapes that it is called with.
 * <p>
 * Its results are named after the structure that the body returns: {@code output_0} and
 * onwards for an operand or a list, keys for a map, and components for a record. Nested
 * names are joined with a dot. A {@code LinkedHashMap} or {@code SortedMap} keeps its
 * order, and any other map is sorted by key.
 * <p>
 * After three traces that differ only in dimensions, the fourth leaves those open. Code
 * that calls {@code shape()} on an operand still runs again for each new size, which
 * costs a trace unless it builds the same ops. As in Python, a compiled graph may reorder
 * arithmetic, so its rounding can differ from eager results.
 */
public interface TracedFunction extends GraphFunction {

	/**
	 * Tells whether every input has a type and a rank, and no plain parameter is left to
	 * bind.
	 */
	boolean isDeclared();

	/**
	 * Returns the function specialised for these values of its plain parameters, in their
	 * order. Equal values share their traces.
	 */
	TracedFunction bind(Object... values);

	/**
	 * Calls it with operands. In a trace it is inlined, and in an eager scope its
	 * compiled trace runs. An inlined function keeps its device, but is not compiled with
	 * XLA by itself.
	 */
	@Override
	OperandList apply(Ops tf, Operand<?>... arguments);

	/**
	 * Returns the elements of the {@code DatasetOperand} that it gives for these
	 * arguments.
	 */
	TfDataset dataset(Tensor... arguments);

	/** Returns the traces that are cached now, oldest first, for all bound values. */
	List<Trace> traces();

	/**
	 * Returns the graph that a call with these arguments would run, tracing it if need
	 * be.
	 */
	FunctionGraph graph(Tensor... arguments);

	/** One compiled form of the function. */
	interface Trace {

		/** Returns the types and shapes that it serves and gives. */
		FunctionSignature signature();

		/** Returns the values of the plain parameters. */
		List<Object> boundValues();

		/** Returns why it had to be made. */
		String cause();

	}

}
