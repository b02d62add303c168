package io.tensorflux.binding.internal;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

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
 * Finds the {@link Conversion} of a type, in one direction and for tensors of one element
 * type.
 */
final class Conversions {

	private static final Set<Class<?>> PLAIN = Set.of(float.class, double.class, byte.class, short.class, int.class,
			long.class, boolean.class, String.class, Tensor.class);

	private static final Set<Class<?>> NUMBERS = Set.of(float.class, double.class, short.class, int.class, long.class,
			Number.class);

	/**
	 * A chain of converters or wrappers that is longer than this is taken for a cycle.
	 */
	private static final int MAX_DEPTH = 40;

	private final BindingOptions options;

	private final boolean input;

	private final @Nullable DType stored;

	private final @Nullable ChronoUnit unit;

	private final Missing missing;

	private int depth;

	/** If no tensor's type is given, each Java type gets the plain type nearest to it. */
	Conversions(BindingOptions options, boolean input, @Nullable DType stored, FieldMarks marks) {
		this.options = options;
		this.input = input;
		this.stored = stored;
		this.unit = marks.unit();
		this.missing = options.missing(marks);
	}

	/** Throws {@link MisfitException} if there is none. */
	Conversion of(DeclaredType type) {
		if (this.depth++ > MAX_DEPTH) {
			throw new MisfitException("this type holds itself");
		}
		Class<?> raw = type.raw();
		TfConverter<?, ?> converter = this.options.converter(type, this.input).orElse(null);
		if (converter != null) {
			Conversion converted = through(DeclaredType.of(converter.standIn()), function(converter));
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
			return either(String.class, Object::toString, text -> UUID.fromString((String) text));
		}
		if (raw == BigDecimal.class || raw == BigInteger.class || (raw == Number.class && this.input)) {
			return decimal(raw);
		}
		return TimeConversions.conversion(raw, this.input, this.stored, this.unit).orElseGet(() -> wrapper(type));
	}

	/**
	 * A type with one property, such as {@code record CardId(String value)}, stands for
	 * that property.
	 */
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

	@SuppressWarnings("unchecked")
	private Function<Object, @Nullable Object> function(TfConverter<?, ?> converter) {
		return (Function<Object, @Nullable Object>) Objects
			.requireNonNull(this.input ? converter.toModel() : converter.fromModel());
	}

	/** Converts a type by way of another, with the step between them. */
	private Conversion through(DeclaredType standIn, Function<Object, @Nullable Object> step) {
		Conversion rest = of(standIn);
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
		Conversion own = of(type.element());
		boolean mayHoldNaN = this.input && this.missing.fills(this.stored) && !type.element().raw().isPrimitive()
				&& NUMBERS.contains(own.plain());
		Conversion element = mayHoldNaN ? new Conversion(Number.class, own.change(), own.constants()) : own;
		if (element.plain() == Tensor.class) {
			throw new MisfitException("a Tensor must be the whole value");
		}
		Class<?> plain = element.plain().arrayType();
		if (plain == type.raw() && element.changesNothing() && !mayHoldNaN) {
			return Conversion.none(plain);
		}
		if (this.input || type.raw().isArray()) {
			Class<?> component = this.input ? element.plain() : type.raw().getComponentType();
			return new Conversion(plain, value -> {
				List<Object> elements = convertAll(value, element);
				Object array = Array.newInstance(component, elements.size());
				IntStream.range(0, elements.size()).forEach(i -> Array.set(array, i, elements.get(i)));
				return array;
			}, element.constants());
		}
		Supplier<Collection<Object>> factory = type.collectionFactory()
			.orElseThrow(() -> new MisfitException("no such collection can be made; use a List"));
		return new Conversion(plain, value -> {
			Collection<Object> collection = factory.get();
			collection.addAll(convertAll(value, element));
			return collection;
		});
	}

	private List<Object> convertAll(Object container, Conversion element) {
		List<Object> converted = new ArrayList<>();
		if (container instanceof Iterable<?> elements) {
			elements.forEach(value -> converted.add(convert(value, element)));
		}
		else {
			IntStream.range(0, Array.getLength(container))
				.forEach(i -> converted.add(convert(Array.get(container, i), element)));
		}
		return converted;
	}

	private Object convert(@Nullable Object value, Conversion element) {
		if (value != null || element.plain().isArray()) {
			return element.change().apply(required(value));
		}
		if (!this.missing.fills(this.stored) || element.plain() != Number.class) {
			throw this.missing.refusal(this.stored, "It holds a null, and a tensor has no nulls.");
		}
		return Double.NaN;
	}

	private Conversion decimal(Class<?> type) {
		Function<Object, BigDecimal> exact = number -> (number instanceof BigDecimal decimal) ? decimal
				: new BigDecimal(number.toString());
		UnaryOperator<Object> back = number -> (type == BigInteger.class) ? exact.apply(number).toBigIntegerExact()
				: exact.apply(number);
		if (this.stored == DType.STRING && type != Number.class) {
			return either(String.class, number -> exact.apply(number).toPlainString(), back);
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

	private Conversion either(Class<?> plain, UnaryOperator<Object> toPlain, UnaryOperator<Object> fromPlain) {
		return new Conversion(plain, this.input ? toPlain : fromPlain);
	}

	private static Object required(@Nullable Object value) {
		if (value == null) {
			throw new InvalidInputException("It holds a null.", "Give it a value: a tensor has no nulls.");
		}
		return value;
	}

}
