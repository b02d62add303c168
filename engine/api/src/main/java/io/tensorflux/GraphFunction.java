package io.tensorflux;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;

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
	 * is refused if it has several without a default.
	 */
	Tensors call(Tensor... arguments);

	/**
	 * Applies it to operands, in a traced function or an eager scope. Its ops become part
	 * of the caller's graph. A model's weights are constants there, which all traces
	 * share. If the function is a {@code TfModel}'s, the caller follows its swaps.
	 * <p>
	 * A SavedModel's inputs have no order, so this is refused if it has several.
	 * <p>
	 * A lookup table is copied once for each version, and one of up to 100,000 entries
	 * once more for each trace.
	 * @return the outputs, in the order and under the names of {@link #signature()}
	 * @throws TraceException if the operands do not fit, or if a signature uses state
	 * that calls of its model change, or belongs to an ONNX model
	 * @throws UnsupportedOperationException if it has no graph, as a fake or a function
	 * of your own
	 */
	default OperandList apply(Ops tf, Operand<?>... arguments) {
		throw new UnsupportedOperationException("The function '" + name()
				+ "' has no graph, so it cannot be applied to operands. Call it with Tensors.");
	}

	/**
	 * Applies it to operands by name, as {@link #apply(Ops, Operand...)} does. A ragged
	 * or sparse input or output {@code x} is passed as its parts, {@code x_0} and
	 * onwards: the values and each level's row splits, or the indices, the values and the
	 * shape.
	 */
	default OperandList apply(Ops tf, Map<String, ? extends Operand<?>> arguments) {
		List<String> names = signature().inputs().stream().map(TensorSpec::name).toList();
		if (!arguments.keySet().equals(Set.copyOf(names))) {
			throw new TraceException("The function '%s' takes %s, but was given %s.".formatted(name(), names,
					new TreeSet<>(arguments.keySet())), "Pass an operand for each input.");
		}
		return apply(tf, names.stream().map(arguments::get).toArray(Operand<?>[]::new));
	}

	/**
	 * Returns its operations. For a traced function that is not fully declared, those of
	 * its latest trace.
	 * @throws UnsupportedOperationException if it has no TensorFlow graph, as an ONNX
	 * model, a fake or a function of your own. The last two are not batched.
	 */
	default FunctionGraph graph() {
		throw new UnsupportedOperationException("The function '" + name() + "' has no graph");
	}

}
