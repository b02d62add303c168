package io.tensorflux.files;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;

/**
 * What is known of a column's decimal mark. Most numbers show it themselves: {@code 12,5}
 * can mean only one thing. It matters for those such as {@code 1.234}, whose mark could
 * also set off thousands.
 */
enum DecimalMark {

	POINT, COMMA,

	/** No number shows the mark, but programs write this format with points. */
	USUAL,

	/** No number shows the mark, or the numbers disagree. */
	UNKNOWN;

	private static final Pattern WITH_POINT = spelling("\\.", ",");

	private static final Pattern WITH_COMMA = spelling(",", "\\.");

	private static final Pattern NOT_OF_THE_NUMBER = Pattern.compile("[^-+\\deE.,]");

	/** Returns the marks that these numbers show beyond doubt. */
	static Set<DecimalMark> shownBy(List<String> texts) {
		Set<DecimalMark> shown = EnumSet.noneOf(DecimalMark.class);
		for (String text : texts) {
			boolean mayBeNews = text.contains(",") || (text.contains(".") && !shown.contains(POINT));
			if (mayBeNews && text.length() <= CellParser.MAX_NUMBER) {
				boolean point = WITH_POINT.matcher(text).matches();
				if (point != WITH_COMMA.matcher(text).matches()) {
					shown.add(point ? POINT : COMMA);
				}
			}
		}
		return shown;
	}

	boolean takesPointAsDecimal() {
		return this == POINT || this == USUAL;
	}

	/** Returns a number as Java spells it, or null if the text is none. */
	@Nullable String plain(String text) {
		int mark = -1;
		for (int i = 0; i < text.length(); i++) {
			char next = text.charAt(i);
			if ((next == '.' || next == ',') && mark < 0) {
				mark = i;
			}
			else if ((next < '0' || next > '9') && next != '-' && next != '+' && next != 'e' && next != 'E') {
				return ungrouped(text.replace('\u2212', '-'));
			}
		}
		if (mark < 0 || (text.charAt(mark) == '.' && takesPointAsDecimal())) {
			return text;
		}
		return (mark == text.length() - 4) ? ungrouped(text) : text.replace(',', '.');
	}

	private @Nullable String ungrouped(String text) {
		boolean point = WITH_POINT.matcher(text).matches();
		boolean comma = WITH_COMMA.matcher(text).matches();
		if (point && comma && (text.contains(".") || text.contains(","))) {
			if (this == UNKNOWN || (this == USUAL && text.contains(","))) {
				throw new InvalidInputException(
						"'" + text + "' could have decimals or thousands, and the first rows do not settle it.",
						"Say which the decimal mark is: --decimal=point or --decimal=comma, or withDecimalMark.");
			}
			point = this != COMMA;
		}
		if (!point && !comma) {
			return null;
		}
		return NOT_OF_THE_NUMBER.matcher(text).replaceAll("").replace(point ? "," : ".", "").replace(',', '.');
	}

	private static Pattern spelling(String decimal, String thousands) {
		return Pattern.compile("[-+]?(?=" + decimal + "?\\d)(\\d*|[1-9]\\d{0,2}([" + thousands
				+ " \\u00A0\\u202F'\\u2019]\\d{3})+)(" + decimal + "\\d*)?([eE][-+]?\\d+)?");
	}

}
