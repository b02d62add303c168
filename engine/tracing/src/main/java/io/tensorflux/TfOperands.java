package io.tensorflux;

import java.util.Arrays;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.family.TType;

import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;

/**
 * Moves between {@link Tensor}s and operands, and builds shapes. All of it works in
 * traces and in eager scopes.
 */
public final class TfOperands {

	private TfOperands() {
	}

	/** Makes a constant. Its type is checked by the op that uses it. */
	public static <T extends TType> Operand<T> constant(Ops tf, Tensor value) {
		return Recorder.constant(tf, value);
	}

	/**
	 * Reads the value of an operand in an eager scope.
	 * @throws TraceException while tracing, or after the scope has ended
	 */
	public static Tensor value(Operand<?> operand) {
		return RecordedOp.of(operand).env().read(operand.asOutput());
	}

	/**
	 * Returns the length that an axis has when the function runs. A negative axis counts
	 * from the end.
	 */
	public static Operand<TInt32> dim(Ops tf, Operand<?> operand, int axis) {
		return OpRequest.of(tf, "StridedSlice", tf.shape(operand), tf.array(axis), tf.array(axis + 1), tf.array(1))
			.attr("shrink_axis_mask", 1)
			.first();
	}

	/**
	 * Builds a shape for {@code reshape}, {@code tile} or {@code fill}.
	 * @param dims each an {@code Integer}, a {@code Long}, or an int32 or int64 scalar
	 * operand
	 */
	public static Operand<TInt32> shape(Ops tf, Object... dims) {
		return (dims.length == 0) ? tf.constant(new int[0])
				: tf.stack(Arrays.stream(dims).map(dim -> length(tf, dim)).toList());
	}

	private static Operand<TInt32> length(Ops tf, Object dim) {
		if ((dim instanceof Integer || dim instanceof Long)
				&& ((Number) dim).longValue() == ((Number) dim).intValue()) {
			return tf.constant(((Number) dim).intValue());
		}
		if (dim instanceof Operand<?> operand
				&& DType.find(operand.asOutput().dataType()).filter(DType::isInteger).isPresent()) {
			return tf.dtypes.cast(operand, TInt32.class);
		}
		throw SourceLines.mistake("The shape built at {line} has the dimension " + dim + ".",
				"Give each as an int, or as an integer scalar operand such as TfOperands.dim(tf, x, 0).");
	}

}
