package io.tensorflux.binding.internal;

import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import org.apache.commons.lang3.StringUtils;

/**
 * Converts, in one direction, between an application's type and a plain one: a primitive,
 * a string, an array of those, or a tensor.
 *
 * @param change turns an input into the plain type, or the plain type into an output
 * @param constants the enum constants that an input may hold, each with its plain value,
 * apart from those that are meant to be unknown
 */
record Conversion(Class<?> plain, UnaryOperator<Object> change, Map<Enum<?>, Object> constants) {

	static final UnaryOperator<Object> NOTHING = UnaryOperator.identity();

	Conversion(Class<?> plain, UnaryOperator<Object> change) {
		this(plain, change, Map.of());
	}

	static Conversion none(Class<?> plain) {
		return new Conversion(plain, NOTHING);
	}

	/** Counts the arrays around the plain type's elements. */
	int levels() {
		return StringUtils.countMatches(this.plain.getName(), '[');
	}

	Class<?> element() {
		return Stream.<Class<?>>iterate(this.plain, Class::getComponentType).skip(levels()).findFirst().orElseThrow();
	}

}
