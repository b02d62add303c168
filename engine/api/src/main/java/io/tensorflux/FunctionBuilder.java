package io.tensorflux;

import java.util.function.BiFunction;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;

/**
 * Declares a function without Spring. It takes what {@link TfFunction} and
 * {@link TfInput} do. Not for sharing between threads.
 */
public interface FunctionBuilder {

	/** Adds an operand of any type and shape. */
	default FunctionBuilder input(String name) {
		return input(new TensorSpec(name, null, Shape.unknown()));
	}

	/** Adds a fully declared operand. No dimensions means a scalar, and -1 any length. */
	default FunctionBuilder input(String name, DType type, long... shape) {
		return input(TensorSpec.of(name, type, shape));
	}

	/** Adds an operand. */
	FunctionBuilder input(TensorSpec spec);

	/** Adds a plain parameter: a primitive, a string or an enum. */
	FunctionBuilder parameter(String name, Class<?> type);

	/** Sets the device to run on, such as {@code GPU:0}. */
	FunctionBuilder device(String device);

	/** Compiles the whole function with XLA. */
	FunctionBuilder xla(boolean xla);

	/**
	 * Registers the function, and traces it now if it is fully declared.
	 * @param body returns an operand, null for nothing, or a list, map or record of those
	 * @throws ConfigurationException if the name is taken
	 * @throws TraceException if the body has a mistake
	 */
	TracedFunction body(BiFunction<Ops, Arguments, ? extends @Nullable Object> body);

}
