package io.tensorflux.serving.spi.binding;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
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
import io.tensorflux.spi.ErrorText;

/**
 * Finds the {@link Conversion} of a type, in one direction and for tensors of one element
 * type.
 */
final class Conversions {

	private static final Set<Class<?>> PLAIN = Set.of(float.class, double.class, byte.class, short.class, int.class,
			long.class, boolean.class, String.class, Tensor.class);

	/** Converters or wrappers that go deeper than this lead in a circle. */
	private static final int MAX_DEPTH = 40;

	private final BindingOptions options;

	private final boolean input;

	private final @Nullable DType stored;

	private final @Nullable ChronoUnit unit;

	private int depth;

	/** Without a tensor's type, each Java type gets the plain one that suits it best. */
	Conversions(BindingOptions options, boolean input, @Nullable DType stored, @Nullable ChronoUnit unit) {
		this.options = options;
		this.input = input;
		this.stored = stored;
		this.unit = unit;
	}

	/** Throws {@link MisfitException} if there is none. */
	Conversion of(JavaType type) {
		if (this.depth++ > MAX_DEPTH) {
			throw new MisfitException("this type holds itself");
		}
		Class<?> raw = type.raw();
		Converter<?, ?> converter = this.options.converter(type, this.input).orElse(null);
		if (converter != null) {
			return through(JavaType.of(converter.standIn()), value -> converter.convert(value, this.input));
		}
		if (PLAIN.contains(type.unboxed())) {
			return Conversion.none(type.unboxed());
		}
		if (raw.isArray() || type.isCollection()) {
			return container(type);
		}
		if (type.is(Enum.class)) {
			return ofEnum(raw.isEnum() ? raw : raw.getSuperclass());
		}
		if (raw == UUID.class) {
			return either(String.class, Object::toString, text -> UUID.fromString((String) text));
		}
		if (raw == BigDecimal.class || raw == BigInteger.class || (raw == Number.class && this.input)) {
			return decimal(raw);
		}
		return Times.conversion(raw, this.input, this.stored, this.unit).orElseGet(() -> wrapper(type));
	}

	/**
	 * A type with one property, such as {@code record CardId(String value)}, stands for
	 * that property.
	 */
	private Conversion wrapper(JavaType type) {
		Structure structure = Structure.of(type, this.options)
			.filter(found -> found.properties.size() == 1)
			.orElseThrow(() -> new MisfitException("this Java type cannot be converted; add a TfConverter for it"));
		Property only = structure.properties.get(0);
		if (this.input) {
			return through(only.type(), only.reader());
		}
		Function<@Nullable Object[], Object> factory = structure.factory()
			.orElseThrow(() -> new MisfitException("this type has no constructor that can be used"));
		return through(only.type(), value -> factory.apply(new Object[] { value }));
	}

	private Conversion through(JavaType standIn, Function<Object, @Nullable Object> step) {
		Conversion rest = of(standIn);
		return new Conversion(rest.plain(), this.input ? value -> rest.change().apply(required(step.apply(value)))
				: value -> required(step.apply(rest.change().apply(value))));
	}

	private Conversion container(JavaType type) {
		Conversion element = of(type.element());
		if (element.plain() == Tensor.class) {
			throw new MisfitException("a Tensor must be the whole value");
		}
		Class<?> plain = element.plain().arrayType();
		if (plain == type.raw() && element.changesNothing()) {
			return Conversion.none(plain);
		}
		if (this.input || type.raw().isArray()) {
			Class<?> component = this.input ? element.plain() : type.raw().getComponentType();
			return new Conversion(plain, value -> {
				List<Object> elements = convertAll(value, element);
				Object array = Array.newInstance(component, elements.size());
				IntStream.range(0, elements.size()).forEach(i -> Array.set(array, i, elements.get(i)));
				return array;
			});
		}
		Supplier<Collection<Object>> factory = type.collectionFactory()
			.orElseThrow(() -> new MisfitException("no such collection can be made; use a List"));
		return new Conversion(plain, value -> {
			Collection<Object> collection = factory.get();
			collection.addAll(convertAll(value, element));
			return collection;
		});
	}

	private static List<Object> convertAll(Object container, Conversion element) {
		List<Object> converted = new ArrayList<>();
		if (container instanceof Iterable<?> elements) {
			elements.forEach(value -> converted.add(element.change().apply(required(value))));
		}
		else {
			IntStream.range(0, Array.getLength(container))
				.forEach(i -> converted.add(element.change().apply(required(Array.get(container, i)))));
		}
		return converted;
	}

	/** A constant is its name in a string, and its position in an integer. */
	@SuppressWarnings("EnumOrdinal")
	private Conversion ofEnum(Class<?> type) {
		List<Object> constants = List.of((Object[]) type.getEnumConstants());
		if (this.stored != null && this.stored.isInteger()) {
			return either(long.class, value -> (long) ((Enum<?>) value).ordinal(), number -> {
				long position = (Long) number;
				if (position < 0 || position >= constants.size()) {
					throw new InvalidInputException(
							"%s has no constant at position %s.".formatted(type.getSimpleName(), position),
							"Give it one for each class of the model, in order.");
				}
				return constants.get((int) position);
			});
		}
		Map<Object, String> texts = new LinkedHashMap<>();
		for (Object constant : constants) {
			String name = ((Enum<?>) constant).name();
			List<AnnotatedElement> field = Arrays.stream(type.getFields())
				.filter(found -> found.getName().equals(name))
				.<AnnotatedElement>map(found -> found)
				.toList();
			texts.put(constant, Objects.requireNonNullElse(this.options.marks().apply(field).name(), name));
		}
		Function<Object, String> text = constant -> Objects.requireNonNull(texts.get(constant));
		return either(String.class, text::apply,
				name -> Names.find((String) name, constants, text)
					.orElseThrow(() -> new InvalidInputException(
							"'%s' is none of %s.".formatted(ErrorText.shorten((String) name), texts.values()),
							"Add it to " + type.getSimpleName() + ".")));
	}

	private Conversion decimal(Class<?> type) {
		Function<Object, BigDecimal> exact = number -> (number instanceof BigDecimal decimal) ? decimal
				: new BigDecimal(number.toString());
		UnaryOperator<Object> back = number -> (type == BigInteger.class) ? exact.apply(number).toBigIntegerExact()
				: exact.apply(number);
		if (this.stored == DType.STRING && type != Number.class) {
			return either(String.class, number -> exact.apply(number).toPlainString(), back);
		}
		if ((this.stored != null) ? this.stored.isInteger() : type == BigInteger.class) {
			return either(long.class, number -> {
				try {
					return exact.apply(number).longValueExact();
				}
				catch (ArithmeticException lost) {
					throw new InvalidInputException(
							"Its value " + ErrorText.shorten(number.toString()) + " is no integer of 64 bits.",
							"Round it first.");
				}
			}, back);
		}
		// A float32 is read as such, so that 0.1 comes back as 0.1.
		return either((this.input || this.stored == null || this.stored == DType.FLOAT64) ? double.class : float.class,
				number -> {
					double rounded = ((Number) number).doubleValue();
					if ((number instanceof BigDecimal || number instanceof BigInteger)
							&& (Double.isInfinite(rounded) || (rounded == 0 && exact.apply(number).signum() != 0))) {
						throw PlainCodec.outOfRange(number, DType.FLOAT64);
					}
					return rounded;
				}, back);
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
