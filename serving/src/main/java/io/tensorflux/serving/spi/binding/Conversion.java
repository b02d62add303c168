package io.tensorflux.serving.spi.binding;

import java.util.function.UnaryOperator;

/**
 * One way between an application's type and a plain one: a primitive, a string, an array
 * of those, or a tensor.
 *
 * @param plain the plain type
 * @param change turns an input into the plain type, or the plain type into an output
 */
record Conversion(Class<?> plain, UnaryOperator<Object> change) {

	private static final UnaryOperator<Object> NOTHING = UnaryOperator.identity();

	static Conversion none(Class<?> plain) {
		return new Conversion(plain, NOTHING);
	}

	boolean changesNothing() {
		return this.change == NOTHING;
	}

}
