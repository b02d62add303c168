package io.tensorflux.files;

import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;

/**
 * What is known of a file's decimal mark. It matters most for numbers such as
 * {@code 1.234}, whose mark could also set off thousands.
 */
enum DecimalMark {

	POINT, COMMA,

	/** No number shows the mark, but programs write this format with points. */
	USUAL,

	/** No number shows the mark. */
	UNKNOWN;

	static final String HOW_TO_NAME = "Say which the decimal mark is: --decimal=point or --decimal=comma, or withDecimalMark.";

	static final Pattern WITH_POINT = spelling("\\.", ",");

	static final Pattern WITH_COMMA = spelling(",", "\\.");

	private static final Pattern NOT_OF_THE_NUMBER = Pattern.compile("[^-+\\deE.,]");

	boolean takesPointAsDecimal() {
		return this == POINT || this == USUAL;
	}

	/**
	 * Returns a number as Java spells it, or null if the text is none.
	 * @throws InvalidInputException if it has the other mark, or may have
	 */
	@Nullable String plain(String text) {
		char mark = 0;
		for (int i = 0; i < text.length(); i++) {
			char next = text.charAt(i);
			if ((next == '.' || next == ',') && mark == 0) {
				mark = next;
			}
			else if ((next < '0' || next > '9') && next != '-' && next != '+' && next != 'e' && next != 'E') {
				return ungrouped(text.replace('\u2212', '-'));
			}
		}
		if (mark == 0 || (mark == '.' && takesPointAsDecimal())) {
			return text;
		}
		return (mark == ',' && this == COMMA) ? text.replace(',', '.') : ungrouped(text);
	}

	private @Nullable String ungrouped(String text) {
		boolean point = WITH_POINT.matcher(text).matches();
		boolean comma = WITH_COMMA.matcher(text).matches();
		if (!point && !comma) {
			return null;
		}
		if ((this == POINT && !point) || (this == COMMA && !comma)) {
			throw new InvalidInputException(
					"'" + text + "' is not a number where the decimal mark is a " + (point ? "comma." : "point."), "");
		}
		if (this != POINT && this != COMMA && comma
				&& (text.contains(",") || (text.contains(".") && (this == UNKNOWN || !point)))) {
			throw new InvalidInputException(
					"'" + text + (point ? "' could have decimals or thousands" : "' needs a decimal comma")
							+ ", and the rows so far do not settle the mark.",
					HOW_TO_NAME);
		}
		return NOT_OF_THE_NUMBER.matcher(text)
			.replaceAll("")
			.replace((this == COMMA) ? "." : ",", "")
			.replace(',', '.');
	}

	private static Pattern spelling(String decimal, String thousands) {
		String fraction = "(" + decimal + "\\d*)?";
		return Pattern.compile("[-+]?(?=" + decimal + "?\\d)(\\d*" + fraction + "([eE][-+]?\\d+)?|[1-9]\\d{0,2}(["
				+ thousands + " \\u00A0\\u202F'\\u2019]\\d{3})+" + fraction + ")");
	}

}
