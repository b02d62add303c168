package io.tensorflux;

import java.util.List;

import org.tensorflow.Operand;
import org.tensorflow.types.family.TType;

/**
 * Operands by position. The type of each is inferred where it is used, and checked by the
 * op that uses it.
 */
public interface OperandList {

	/** Returns the operand at that position. */
	<T extends TType> Operand<T> get(int index);

	/** Returns all of them. */
	List<Operand<?>> toList();

}
