package io.tensorflux.binding.internal;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.apache.commons.lang3.reflect.FieldUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.binding.spi.FieldMarks;
import io.tensorflux.binding.spi.NameMatcher;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.spi.Vocabulary;

/**
 * What stands for each constant of an enum in a tensor: its name in a string, and in a
 * number its code or else its position.
 */
final class EnumConstants {

	static final String FIX = "Give each such constant its entry with @TfName, or mark it with @TfUnknown if the model is meant not to know it.";

	private static final Pattern CODE = Pattern.compile("[-+]?\\d+");

	private final Class<?> type;

	private final Map<Enum<?>, FieldMarks> marks = new LinkedHashMap<>();

	/** Takes the enum, or the class of one constant that has a body. */
	EnumConstants(Class<?> type, BindingOptions options) {
		this.type = type.isEnum() ? type : type.getSuperclass();
		if (!this.type.isEnum()) {
			throw new MisfitException("this type does not say which enum it is");
		}
		for (Object each : this.type.getEnumConstants()) {
			Enum<?> constant = (Enum<?>) each;
			this.marks.put(constant,
					options.marks().apply(List.of(FieldUtils.getDeclaredField(this.type, constant.name()))));
		}
	}

	/** Returns the constants that a vocabulary must have. */
	Stream<Enum<?>> meantToBeKnown() {
		return this.marks.entrySet().stream().filter(entry -> !entry.getValue().unknown()).map(Map.Entry::getKey);
	}

	/** Throws {@link MisfitException} if tensors of that type cannot hold them. */
	Conversion conversion(@Nullable DType stored, boolean input) {
		boolean hasCodes = this.marks.keySet().stream().map(this::text).anyMatch(CODE.asMatchPredicate());
		boolean isNumber = stored != null && (stored.isInteger() || (stored.isFloating() && hasCodes && input));
		Map<Enum<?>, Object> values = new LinkedHashMap<>();
		this.marks.keySet()
			.forEach(constant -> values.put(constant, isNumber ? number(constant, hasCodes) : text(constant)));
		Class<?> plain = isNumber ? long.class : String.class;
		if (!input) {
			return new Conversion(plain, isNumber ? fromNumber(values, hasCodes) : this::fromText);
		}
		Map<Enum<?>, Object> known = new LinkedHashMap<>(values);
		known.keySet().retainAll(meantToBeKnown().toList());
		return new Conversion(plain, constant -> Objects.requireNonNull(values.get((Enum<?>) constant)), known);
	}

	private String text(Enum<?> constant) {
		return Objects.requireNonNullElse(Objects.requireNonNull(this.marks.get(constant)).name(), constant.name());
	}

	/** Codes and positions could collide, so all constants have a code or none has. */
	@SuppressWarnings("EnumOrdinal")
	private Object number(Enum<?> constant, boolean hasCodes) {
		try {
			return hasCodes ? Long.parseLong(text(constant)) : (long) constant.ordinal();
		}
		catch (NumberFormatException noCode) {
			throw new MisfitException(
					"%s.%s has no code of 64 bits, though other constants have one; give it one with @TfName"
						.formatted(this.type.getSimpleName(), constant.name()));
		}
	}

	private UnaryOperator<Object> fromNumber(Map<Enum<?>, Object> numbers, boolean hasCodes) {
		Map<Object, Enum<?>> constants = new HashMap<>();
		numbers.forEach((constant, number) -> {
			if (constants.put(number, constant) != null) {
				throw new MisfitException("two constants of " + this.type.getSimpleName() + " have the code " + number);
			}
		});
		return number -> Optional.ofNullable(constants.get(number))
			.orElseThrow(() -> new InvalidInputException(
					"%s has no constant %s %s.".formatted(this.type.getSimpleName(),
							hasCodes ? "with the code" : "at position", number),
					"Give it one for each class of the model" + (hasCodes ? "." : ", in order.")));
	}

	private Object fromText(Object text) {
		return NameMatcher.find((String) text, this.marks.keySet(), this::text)
			.orElseThrow(() -> new InvalidInputException(
					"'%s' is none of %s.".formatted(ErrorText.shorten((String) text),
							this.marks.keySet().stream().map(this::text).toList()),
					"Add it to " + this.type.getSimpleName() + "."));
	}

	/**
	 * Says that a vocabulary lacks a constant's value, and names its nearest entry. The
	 * model would answer for it as for any unknown value, and without an error.
	 */
	static String miss(Enum<?> constant, Tensor value, String input, Vocabulary vocabulary) {
		boolean isText = value.type() == DType.STRING;
		double number = isText ? 0 : value.cast(DType.FLOAT64).toDouble();
		String sent = isText ? value.toText()
				: (value.type().isInteger() ? Long.toString(value.toLong()) : Double.toString(number));
		ToDoubleFunction<String> distance = isText ? entry -> NameMatcher.distance(sent, entry)
				: entry -> Math.abs(Long.parseLong(entry) - number);
		UnaryOperator<String> shown = text -> isText ? "'" + ErrorText.shorten(text) + "'" : text;
		return "%s.%s is sent as %s, which the vocabulary of the input '%s' lacks."
			.formatted(constant.getDeclaringClass().getSimpleName(), constant.name(), shown.apply(sent), input)
				+ vocabulary.entries()
					.map(entry -> Map.entry(entry, distance.applyAsDouble(entry)))
					.min(Map.Entry.comparingByValue())
					.map(nearest -> " The nearest entry is " + shown.apply(nearest.getKey()) + ".")
					.orElse("");
	}

}
