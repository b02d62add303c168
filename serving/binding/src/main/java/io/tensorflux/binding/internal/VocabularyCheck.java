package io.tensorflux.binding.internal;

import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.spi.Vocabulary;
import io.tensorflux.support.ErrorText;

/**
 * Finds the enum constants that an input's vocabulary lacks. The model would answer for
 * them as for any unknown value, and without an error.
 */
final class VocabularyCheck {

	static final String FIX = "Give each such constant its entry with @TfName, or mark it with @TfUnknown if the model is meant not to know it.";

	private VocabularyCheck() {
	}

	/**
	 * Returns a sentence for each constant that a field can hold and its input does not
	 * know.
	 */
	static Stream<String> misses(FieldCodec field, Map<String, Vocabulary> vocabularies) {
		String input = field.row.name();
		return Stream.ofNullable(vocabularies.get(input))
			.flatMap(vocabulary -> field.constants.entrySet()
				.stream()
				.filter(constant -> vocabulary.countUnknown(constant.getValue()) > 0)
				.map(constant -> miss(constant.getKey(), constant.getValue(), input, vocabulary)));
	}

	/** Says that the vocabulary lacks a constant's value, and names its nearest entry. */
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
