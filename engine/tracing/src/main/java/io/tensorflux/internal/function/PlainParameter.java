package io.tensorflux.internal.function;

import org.apache.commons.lang3.ClassUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.InvalidInputException;

/**
 * A parameter whose value is fixed while tracing. Only immutable types with value
 * equality can key a trace. A primitive type is boxed.
 */
public record PlainParameter(String name, Class<?> type) {

	public PlainParameter {
		if (!accepts(type)) {
			throw new ConfigurationException("The parameter '%s' is a %s.".formatted(name, type.getSimpleName()),
					"A function takes an Ops, Operands, and primitives, strings or enums.");
		}
		type = ClassUtils.primitiveToWrapper(type);
	}

	public static boolean accepts(Class<?> type) {
		return type == String.class || type.isEnum()
				|| ClassUtils.isPrimitiveWrapper(ClassUtils.primitiveToWrapper(type));
	}

	/** Widens a number as a Java call would, so that {@code bind(2)} suits a long. */
	Object convert(@Nullable Object value, String function) {
		Object converted = value;
		if (value instanceof Integer number && (this.type == Long.class || this.type == Float.class)) {
			converted = (this.type == Long.class) ? (Object) number.longValue() : (Object) number.floatValue();
		}
		else if ((value instanceof Integer || value instanceof Float) && this.type == Double.class) {
			converted = ((Number) value).doubleValue();
		}
		if (converted == null || !this.type.isInstance(converted)) {
			throw new InvalidInputException(
					"The parameter '%s' of function '%s' is a %s, but got %s.".formatted(this.name, function,
							this.type.getSimpleName(),
							(value != null) ? "a " + value.getClass().getSimpleName() : "null"),
					"Bind a value of that type.");
		}
		return converted;
	}

	@Override
	public String toString() {
		return this.type.getSimpleName() + " " + this.name;
	}
}
