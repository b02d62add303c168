package io.tensorflux;

import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.types.family.TNumber;
import org.tensorflow.types.family.TType;

/**
 * A tensor that lives in the context and can change. All functions and eager scopes share
 * it, and concurrent updates lose nothing. Its type and shape are fixed.
 *
 * @param <T> its element type
 */
public interface TfVariable<T extends TType> {

	/**
	 * Returns its name, which is also its key in checkpoints. Those of a
	 * {@link TrainableModel} may repeat a name; the keys then end in {@code #2} and so
	 * on.
	 */
	String name();

	/** Returns its element type. */
	DType type();

	/** Returns its shape. */
	Shape shape();

	/** Tells whether optimisers may change it. */
	boolean isTrainable();

	/**
	 * Returns a copy of its value now. While tracing that would freeze the value, so it
	 * is refused: use {@link #read}.
	 */
	Tensor value();

	/** Replaces its value now. Refused while tracing. */
	void assign(Tensor value);

	/** Reads it, after all earlier writes of the same function. */
	Operand<T> read(Ops tf);

	/** Reads entries of its first axis, such as rows of an embedding table. */
	Operand<T> gather(Ops tf, Operand<? extends TNumber> indices);

	/** Replaces its value. */
	Op assign(Ops tf, Operand<T> value);

	/** Adds a value of the same shape, atomically. */
	Op assignAdd(Ops tf, Operand<T> value);

	/** Subtracts a value of the same shape, atomically. */
	Op assignSub(Ops tf, Operand<T> value);

}
