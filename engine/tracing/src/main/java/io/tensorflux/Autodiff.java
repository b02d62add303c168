package io.tensorflux;

import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.family.TType;

import io.tensorflux.internal.autodiff.Gradients;
import io.tensorflux.internal.function.DefaultTracedFunction;
import io.tensorflux.internal.trace.CustomGradient;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.RecordedOp;

/**
 * Gradients, in traces and in eager scopes. They pass through branches, loops and calls
 * of other functions, and can be differentiated again.
 * <p>
 * The value to differentiate is summed if it is no scalar. The gradient for a variable
 * covers all its reads. An op that has no gradient, on a path where one is needed, is a
 * {@link TraceException} that names it.
 * <p>
 * A gradient uses the values that were first computed, so random numbers and variables
 * are as they were then. In an eager scope, it therefore cannot pass through a compiled
 * call that draws random numbers inside a branch or loop, or that reads a variable which
 * it also changes. Take such a gradient inside a traced function.
 * <p>
 * A gradient that is taken inside a loop body treats the loop's values as inputs, and
 * does not reach into earlier rounds. XLA cannot compile the gradient of a loop, and a
 * second-order gradient through one takes time quadratic in its rounds.
 */
public final class Autodiff {

	private Autodiff() {
	}

	/**
	 * Returns the gradient of {@code y} with respect to an operand that it depends on.
	 */
	public static <T extends TType> Operand<T> gradient(Ops tf, Operand<?> y, Operand<T> x) {
		return gradients(tf, y, List.of(x)).get(0);
	}

	/**
	 * Returns the gradient of {@code y} with respect to a variable that it depends on.
	 */
	public static <T extends TType> Operand<T> gradient(Ops tf, Operand<?> y, TfVariable<T> x) {
		return gradients(tf, y, List.of(x)).get(0);
	}

	/**
	 * Returns one gradient for each source, an {@link Operand} or a {@link TfVariable},
	 * and reports any that is unconnected.
	 */
	public static OperandList gradients(Ops tf, Operand<?> y, List<?> sources) {
		return gradients(tf, y, sources, Unconnected.REPORT);
	}

	/**
	 * Returns one gradient for each source, an {@link Operand} or a {@link TfVariable}.
	 */
	public static OperandList gradients(Ops tf, Operand<?> y, List<?> sources, Unconnected unconnected) {
		return new OutputList(Gradients.of(tf, y.asOutput(), sources, unconnected == Unconnected.ZERO));
	}

	/**
	 * Returns {@code output}, with a gradient of your own in place of that of the ops
	 * that made it.
	 * @param inputs the operands that the gradient goes to
	 * @param gradient takes the output's gradient and returns one for each input, of that
	 * input's type and shape. It may use any operand made so far, and builds its ops with
	 * the {@code Ops} that it is given.
	 */
	public static <T extends TType> Operand<T> customGradient(Ops tf, List<? extends Operand<?>> inputs,
			Operand<T> output, BiFunction<Ops, Operand<T>, List<? extends Operand<?>>> gradient) {
		RecordedOp node = OpRequest.of(tf, "IdentityN")
			.list(Stream.concat(Stream.of(output), inputs.stream()).toList())
			.build();
		node.setNote(new CustomGradient((t, dy) -> OutputList.outputs(gradient.apply(t, new OutputList(dy).get(0)))));
		return node.output(0);
	}

	/**
	 * Returns the backward function. It takes the function's inputs, then
	 * {@code grad_NAME} for each floating-point output. It returns a gradient under the
	 * name of each floating-point input and each trainable variable that the function
	 * reads, zero where unconnected.
	 * <p>
	 * It computes the forward values again, so a function that draws random numbers or
	 * changes state is refused. One that is not fully declared must have been called
	 * once.
	 */
	public static TracedFunction backward(TracedFunction function) {
		return DefaultTracedFunction.of(function).backward();
	}

	/** What to do about a source that the value does not depend on. */
	public enum Unconnected {

		/**
		 * Throw a {@link TraceException} that names it. An eager scope that has run a
		 * branch or loop gives zeros instead, since the source may be used in code that
		 * did not run.
		 */
		REPORT,
		/** Give it a gradient of zeros. */
		ZERO

	}

}
