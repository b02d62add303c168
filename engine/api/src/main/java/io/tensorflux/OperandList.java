package io.tensorflux;

import java.util.List;

import org.tensorflow.Operand;
import org.tensorflow.types.family.TType;

/**
 * Operands by position, and by name if they have names. The type of each is inferred
 * where it is used, and checked by the op that uses it.
 */
public interface OperandList {

	/** Returns the operand at that position. */
	<T extends TType> Operand<T> get(int index);

	/**
	 * Returns the operand of that name. The results of {@link GraphFunction#apply} are
	 * named as the function's outputs are.
	 * @throws UnknownNameException if none has that name
	 */
	<T extends TType> Operand<T> get(String name);

	/** Returns all of them. */
	List<Operand<?>> toList();

}
