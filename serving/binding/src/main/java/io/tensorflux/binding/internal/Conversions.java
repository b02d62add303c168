package io.tensorflux.binding.internal;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

import org.apache.commons.lang3.function.Failable;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.binding.spi.DeclaredType;
import io.tensorflux.binding.spi.FieldMarks;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.serving.TfConverter;

/**
 * Finds the {@link Conversion} of a field's type, in one direction.
 *
 * @param stored the tensor's type. Without it, a Java type gets the plain type nearest to
 * it.
 * @param depth how many converters, wrappers and containers lie around the type
 */
record Conversions(BindingOptions options, boolean input, @Nullable DType stored, FieldMarks marks, int depth) {

	private static final Set<Class<?>> PLAIN = Set.of(float.class, double.class, byte.class, short.class, int.class,
			long.class, boolean.class, String.class, Tensor.class);

	private static final Set<Class<?>> NUMBERS = Set.of(float.class, double.class, short.class, int.class, long.class,
			Number.class);

	/** A type that lies deeper than this is taken to hold itself. */
	private static final int MAX_DEPTH = 40;

	/** Throws {@link MisfitException} if there is none. */
	static Conversion find(RowField field, @Nullable DType stored, BindingOptions options, boolean input) {
		return new Conversions(options, input, stored, field.marks(), 0).of(field.valueType());
	}

	/** Returns the step to or from a stand-in that the first fitting converter takes. */
	@SuppressWarnings("unchecked")
	static Optional<Conversion> custom(DeclaredType type, BindingOptions options, boolean input) {
		for (TfConverter<?, ?> converter : options.converters()) {
			Function<String, Object> field = Failable.asFunction(name -> FieldUtils.readField(converter, name, true));
			Class<?> own = (Class<?>) field.apply("type");
			Function<Object, Object> step = (Function<Object, Object>) field.apply(input ? "toModel" : "fromModel");
			if (step != null && (input ? own.isAssignableFrom(type.boxed()) : own == type.boxed())) {
				return Optional.of(new Conversion((Class<?>) field.apply("standIn"), step::apply));
			}
		}
		return Optional.empty();
	}

	private Conversion inner(DeclaredType type) {
		if (this.depth >= MAX_DEPTH) {
			throw new MisfitException("this type holds itself");
		}
		return new Conversions(this.options, this.input, this.stored, this.marks, this.depth + 1).of(type);
	}

	private Conversion of(DeclaredType type) {
		Class<?> raw = type.raw();
		Conversion custom = custom(type, this.options, this.input).orElse(null);
		if (custom != null) {
			Conversion converted = through(DeclaredType.of(custom.plain()), custom.change());
			return (this.input && type.is(Enum.class)) ? withConstants(raw, converted) : converted;
		}
		if (PLAIN.contains(type.unboxed())) {
			return Conversion.none(type.unboxed());
		}
		if (raw.isArray() || type.isCollection()) {
			return container(type);
		}
		if (type.is(Enum.class)) {
			return new EnumConstants(raw, this.options).conversion(this.stored, this.input);
		}
		if (raw == UUID.class) {
			return new Conversion(String.class, this.input ? Object::toString : text -> UUID.fromString((String) text));
		}
		if (raw == BigDecimal.class || raw == BigInteger.class || (raw == Number.class && this.input)) {
			return decimal(raw);
		}
		return TimeType.ALL.stream()
			.filter(time -> time.type() == raw)
			.findFirst()
			.map(time -> time.conversion(this.input, this.stored, this.marks.unit()))
			.orElseGet(() -> wrapper(type));
	}

	/** A type with one property, as in {@code record Id(String value)}, stands for it. */
	private Conversion wrapper(DeclaredType type) {
		BeanType bean = BeanType.of(type, this.options)
			.filter(found -> found.properties.size() == 1)
			.orElseThrow(() -> new MisfitException("this Java type cannot be converted; add a TfConverter for it"));
		RowField only = bean.properties.get(0);
		if (this.input) {
			return through(only.type(), only.reader());
		}
		Function<@Nullable Object[], Object> factory = bean.factory()
			.orElseThrow(() -> new MisfitException("this type has no constructor that can be used"));
		return through(only.type(), value -> factory.apply(new Object[] { value }));
	}

	/** Converts a type by way of another, with the step between them. */
	private Conversion through(DeclaredType standIn, Function<Object, @Nullable Object> step) {
		Conversion rest = inner(standIn);
		return new Conversion(rest.plain(), this.input ? value -> rest.change().apply(required(step.apply(value)))
				: value -> required(step.apply(rest.change().apply(value))), rest.constants());
	}

	/** Notes what the application's converter makes of each constant of an enum. */
	private Conversion withConstants(Class<?> type, Conversion converted) {
		Map<Enum<?>, Object> constants = new LinkedHashMap<>();
		if (converted.constants().isEmpty() && !converted.plain().isArray() && converted.plain() != Tensor.class) {
			new EnumConstants(type, this.options).meantToBeKnown().forEach(constant -> {
				try {
					constants.put(constant, converted.change().apply(constant));
				}
				catch (RuntimeException refused) {
					// The converter refuses this constant in each call, so it never
					// reaches the model.
				}
			});
		}
		return constants.isEmpty() ? converted : new Conversion(converted.plain(), converted.change(), constants);
	}

	private Conversion container(DeclaredType type) {
		Conversion element = inner(type.element());
		if (element.plain() == Tensor.class) {
			throw new MisfitException("a Tensor must be the whole value");
		}
		Missing missing = this.options.missing(this.marks);
		boolean mayHoldNaN = this.input && missing.fills(this.stored) && !type.element().raw().isPrimitive()
				&& NUMBERS.contains(element.plain());
		Class<?> plain = mayHoldNaN ? Number[].class : element.plain().arrayType();
		if (plain == type.raw() && element.change() == Conversion.NOTHING && !mayHoldNaN) {
			return Conversion.none(plain);
		}
		Function<@Nullable Object, Object> convert = value -> {
			if (value == null && !mayHoldNaN && !element.plain().isArray()) {
				throw missing.refusal(this.stored, "It holds a null, and a tensor has no nulls.");
			}
			return (value == null && mayHoldNaN) ? (Object) Double.NaN : element.change().apply(required(value));
		};
		if (this.input || type.raw().isArray()) {
			Class<?> component = (this.input ? plain : type.raw()).getComponentType();
			return new Conversion(plain, value -> {
				List<Object> elements = convertAll(value, convert, new ArrayList<>());
				Object array = Array.newInstance(component, elements.size());
				IntStream.range(0, elements.size()).forEach(i -> Array.set(array, i, elements.get(i)));
				return array;
			}, element.constants());
		}
		Supplier<Collection<Object>> factory = type.collectionFactory()
			.orElseThrow(() -> new MisfitException("no such collection can be made; use a List"));
		return new Conversion(plain, value -> convertAll(value, convert, factory.get()));
	}

	private static <C extends Collection<Object>> C convertAll(Object source,
			Function<@Nullable Object, Object> convert, C target) {
		if (source instanceof Iterable<?> elements) {
			elements.forEach(value -> target.add(convert.apply(value)));
		}
		else {
			IntStream.range(0, Array.getLength(source)).forEach(i -> target.add(convert.apply(Array.get(source, i))));
		}
		return target;
	}

	private Conversion decimal(Class<?> type) {
		Function<Object, BigDecimal> exact = number -> (number instanceof BigDecimal decimal) ? decimal
				: new BigDecimal(number.toString());
		UnaryOperator<Object> back = number -> (type == BigInteger.class) ? exact.apply(number).toBigIntegerExact()
				: exact.apply(number);
		if (this.stored == DType.STRING && type != Number.class) {
			return new Conversion(String.class, this.input ? number -> exact.apply(number).toPlainString() : back);
		}
		if (this.input && this.stored != null) {
			// Left as a Number, it keeps all digits until ElementBuffer rounds it once.
			return Conversion.none(Number.class);
		}
		// A float32 is read as such, so that 0.1 comes back as 0.1.
		DType held = (this.stored != null) ? this.stored : ((type == BigInteger.class) ? DType.INT64 : DType.FLOAT64);
		return new Conversion(held.isInteger() ? long.class : ((held == DType.FLOAT64) ? double.class : float.class),
				back);
	}

	private static Object required(@Nullable Object value) {
		if (value == null) {
			throw new InvalidInputException("It holds a null.", "Give it a value: a tensor has no nulls.");
		}
		return value;
	}

}
