package io.tensorflux.files;

import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;

import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.tables.internal.SparkVector;

/** Converts a cell, which is often text, to the type of the input that takes it. */
final class CellParser {

	static final int MAX_NUMBER = 400;

	private static final int DIGITS_IN_A_FLOAT = 7;

	/** What R, databases, spreadsheets and Python write for a missing number. */
	private static final Set<String> MISSING = Set.of("", "NA", "na", "N/A", "n/a", "#N/A", "#NA", "<NA>", "\\N",
			"NULL", "Null", "null", "None");

	private static final int LONGEST_MISSING = 4;

	/** A word of Python's or R's, unless it is in quotes. */
	private static final Pattern WORD_IN_A_LIST = Pattern.compile("(?<=[\\[,\\s])-?[<a-zA-Z]{2,5}>?(?=[\\],\\s])");

	private CellParser() {
	}

	static boolean isMissing(String text) {
		return text.length() <= LONGEST_MISSING && MISSING.contains(text);
	}

	/**
	 * Returns null for an empty cell or a missing number, unless the input takes text.
	 */
	static @Nullable Object forInput(@Nullable Object cell, TensorSpec input, DecimalMark mark) {
		DType type = Objects.requireNonNull(input.type());
		if (cell instanceof String text && type != DType.STRING) {
			String value = text.strip();
			if (value.startsWith("[")) {
				return forInput(parseList(value), input, DecimalMark.USUAL);
			}
			return value.isEmpty() ? null : scalar(value, input, mark);
		}
		if (cell instanceof JsonNumber number && type != DType.STRING) {
			return scalar(number.toString(), input, DecimalMark.POINT);
		}
		if (cell instanceof List<?> list) {
			List<@Nullable Object> values = new ArrayList<>(list.size());
			list.forEach(part -> values.add(forInput(part, input, mark)));
			return values;
		}
		if (cell instanceof Map<?, ?> object && JsonCells.isBinary(object)) {
			try {
				return Base64.getDecoder().decode(String.valueOf(object.get("b64")).replaceAll("\\s", ""));
			}
			catch (IllegalArgumentException invalid) {
				throw new InvalidInputException("The b64 value is not standard base64.", "");
			}
		}
		if (cell instanceof Map<?, ?> object) {
			if (!SparkVector.is(object)) {
				throw new InvalidInputException("There is an object where a value or a list belongs.",
						"Give each row its own values, as pandas does with orient='records'.");
			}
			return forInput(SparkVector.values(object), input, mark);
		}
		return (cell instanceof UUID id) ? id.toString() : cell;
	}

	/**
	 * Reads a list as JSON, Python or NumPy spells it. NumPy puts spaces between numbers,
	 * and may write {@code 1.} for {@code 1.0}. Words such as {@code nan} become texts.
	 */
	private static @Nullable Object parseList(String list) {
		String json = list.contains(",") ? list
				: list.replaceAll("(?<=\\d)\\.(?!\\d)", ".0").replaceAll("(?<=[^\\s\\[])\\s++(?=[^\\]])", ",");
		return JsonCells.parse(StringUtils.containsAny(json, 'n', 'N', 'T', 'F')
				? WORD_IN_A_LIST.matcher(json).replaceAll("\"$0\"") : json);
	}

	/**
	 * Reads a number of up to seven digits, such as most cells have, in one pass, or
	 * returns NaN. A float holds both its digits and its power of ten exactly, so their
	 * quotient is correctly rounded.
	 */
	static float shortDecimal(String text, int from, int to) {
		boolean negative = from < to && text.charAt(from) == '-';
		int value = 0;
		int digits = 0;
		int scale = 0;
		for (int i = negative ? from + 1 : from; i < to; i++) {
			char next = text.charAt(i);
			if (next >= '0' && next <= '9' && digits++ < DIGITS_IN_A_FLOAT) {
				value = 10 * value + next - '0';
				scale *= 10;
			}
			else if (next == '.' && scale == 0) {
				scale = 1;
			}
			else {
				return Float.NaN;
			}
		}
		float size = (digits == 0) ? Float.NaN : (float) value / Math.max(1, scale);
		return negative ? -size : size;
	}

	private static @Nullable Object scalar(String text, TensorSpec input, DecimalMark mark) {
		DType type = Objects.requireNonNull(input.type());
		float simple = (type == DType.FLOAT32 && mark.takesPointAsDecimal()) ? shortDecimal(text, 0, text.length())
				: Float.NaN;
		if (!Float.isNaN(simple)) {
			return simple;
		}
		if (isMissing(text)) {
			return null;
		}
		if ((text.indexOf(' ') >= 0 || (mark != DecimalMark.COMMA && text.indexOf(',') >= 0))
				&& Rows.rowOf(input).shape().size() != 1) {
			throw new InvalidInputException("'" + ErrorText.shorten(text) + "' is neither a plain number nor a list.",
					"Write a list in brackets, as in [101, 202, 303].");
		}
		// For an integer, 12.000 is as likely to have thousands as decimals.
		DecimalMark known = (mark == DecimalMark.USUAL && type.isInteger()) ? DecimalMark.UNKNOWN : mark;
		String number = (text.length() <= MAX_NUMBER && !Character.isLetter(text.charAt(0))) ? known.plain(text) : null;
		try {
			return (number != null) ? ElementBuffer.parse(number, type) : word(text.toLowerCase(Locale.ROOT), type);
		}
		catch (NumberFormatException malformed) {
			throw new InvalidInputException("'" + ErrorText.shorten(text) + "' is "
					+ ((type == DType.BOOL) ? "neither true nor false." : "not a number."), "");
		}
	}

	/** Spreadsheets write booleans in the user's language. */
	private static Object word(String word, DType type) {
		Object value = switch (word) {
			case "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar" -> true;
			case "false", "f", "no", "n", "falsch", "faux", "falso", "onwaar" -> false;
			case "nan", "-nan" -> Double.NaN;
			case "inf", "infinity" -> Double.POSITIVE_INFINITY;
			case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
			default -> null;
		};
		if (value == null || (value instanceof Boolean) != (type == DType.BOOL)) {
			throw new NumberFormatException();
		}
		return value;
	}

}
