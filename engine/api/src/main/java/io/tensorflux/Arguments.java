package io.tensorflux;

import org.tensorflow.Operand;
import org.tensorflow.types.family.TType;

/**
 * What the body of a function is given: its operands, by position or name, and its plain
 * values.
 */
public interface Arguments extends OperandList {

	/** Returns the operand of that name. */
	@Override
	<T extends TType> Operand<T> get(String name);

	/** Returns the value bound to a plain parameter. */
	<V> V value(String name, Class<V> type);

}
