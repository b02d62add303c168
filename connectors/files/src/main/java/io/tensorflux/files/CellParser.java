package io.tensorflux.files;

import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.support.ErrorText;

/** Converts a cell, which is often text, to the type of the input that takes it. */
final class CellParser {

	static final int MAX_NUMBER = 400;

	private static final int DIGITS_IN_A_FLOAT = 7;

	private CellParser() {
	}

	/** Returns null for an empty cell, unless the input takes text. */
	static @Nullable Object forInput(@Nullable Object cell, TensorSpec input, DecimalMark mark) {
		DType type = Objects.requireNonNull(input.type());
		if (cell instanceof String text && type != DType.STRING) {
			String value = text.strip();
			if (value.startsWith("[")) {
				return forInput(JsonCells.parse(withCommas(value)), input, DecimalMark.USUAL);
			}
			return value.isEmpty() ? null : scalar(value, type, mark);
		}
		if (cell instanceof JsonNumber number && type != DType.STRING) {
			return scalar(number.toString(), type, DecimalMark.USUAL);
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
		return (cell instanceof UUID id) ? id.toString() : cell;
	}

	/**
	 * Turns a list as NumPy prints it into JSON. NumPy puts spaces between numbers, and
	 * may write {@code 1.} for {@code 1.0}.
	 */
	private static String withCommas(String list) {
		return list.contains(",") ? list
				: list.replaceAll("(?<=\\d)\\.(?!\\d)", ".0").replaceAll("(?<=[^\\s\\[])\\s++(?=[^\\]])", ",");
	}

	/**
	 * Reads a number of up to seven digits, such as most cells have, in one pass, or
	 * returns NaN. A float holds both its digits and its power of ten exactly, so their
	 * quotient is correctly rounded.
	 */
	private static float shortDecimal(String text) {
		boolean negative = text.charAt(0) == '-';
		int value = 0;
		int digits = 0;
		int scale = 0;
		for (int i = negative ? 1 : 0; i < text.length(); i++) {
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

	private static Object scalar(String text, DType type, DecimalMark mark) {
		float simple = (type == DType.FLOAT32 && mark.takesPointAsDecimal()) ? shortDecimal(text) : Float.NaN;
		if (!Float.isNaN(simple)) {
			return simple;
		}
		String number = (text.length() <= MAX_NUMBER) ? mark.plain(text) : null;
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
