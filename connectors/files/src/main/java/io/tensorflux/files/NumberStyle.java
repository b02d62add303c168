package io.tensorflux.files;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Locale;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberOutput;

/** What a number in a workbook stands for. Only its format tells a time from a number. */
enum NumberStyle {

	PLAIN, DAY, TIME, DAY_AND_TIME;

	/** What a number format only shows: texts, padding, colours and locales. */
	private static final Pattern SHOWN = Pattern.compile("\"[^\"]*\"|[\\\\_*].|\\[(?![hms]+\\])[^\\]]*\\]|general");

	private static final Pattern ISO_TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\d(T[\\d:]{8}(\\.\\d{1,9})?)?");

	/** No calendar of a spreadsheet has this many days. */
	private static final int MAX_DAYS = 3_000_000;

	/** Excel counts a 29 February 1900, which would be this day. */
	private static final int FALSE_LEAP_DAY = 60;

	/** A file does not spell out the built-in formats, which it names by their id. */
	static NumberStyle of(String id, @Nullable String format) {
		if (format == null) {
			return id.matches("1[4-7]|2[7-9]|3[0-6]|5[0-8]") ? DAY
					: id.matches("1[89]|2[01]|4[57]") ? TIME : id.equals("22") ? DAY_AND_TIME : PLAIN;
		}
		String letters = SHOWN.matcher(format.toLowerCase(Locale.ROOT)).replaceAll("").replaceAll("[^ymdhs\\[]", "");
		// Brackets mark a duration.
		if (letters.isEmpty() || letters.contains("[")) {
			return PLAIN;
		}
		return !letters.matches(".*[hs].*") ? DAY : letters.matches(".*[dy].*") ? DAY_AND_TIME : TIME;
	}

	/** Reads a cell that holds a time as text, and leaves a rarer form as it is. */
	static Object isoTime(String text) {
		return !ISO_TIME.matcher(text).matches() ? text
				: text.contains("T") ? LocalDateTime.parse(text) : LocalDate.parse(text);
	}

	Object read(String text, boolean countsFrom1904) {
		if (text.length() > CellParser.MAX_NUMBER || !DecimalMark.WITH_POINT.matcher(text).matches()) {
			return text;
		}
		double value = Double.parseDouble(text);
		if (this == PLAIN || Math.abs(value) > MAX_DAYS || (this == TIME && value < 0)) {
			// Excel stores 1.1 with seventeen digits, as 1.1000000000000001.
			boolean isInteger = value == Math.rint(value) && Math.abs(value) < 1e19;
			return new JsonNumber(
					(value == 0) ? "0" : isInteger ? new BigDecimal(text).setScale(0, RoundingMode.HALF_UP).toString()
							: NumberOutput.toString(value, true),
					isInteger);
		}
		LocalDate zero = countsFrom1904 ? LocalDate.of(1904, 1, 1)
				: LocalDate.of(1899, 12, (value > 0 && value < FALSE_LEAP_DAY) ? 31 : 30);
		LocalDateTime time = zero.atStartOfDay()
			.plus(Duration.ofMillis(Math.round(value * Duration.ofDays(1).toMillis())));
		return (this == TIME && value < 1) ? time.toLocalTime()
				: (this == DAY && value == Math.floor(value)) ? time.toLocalDate() : time;
	}

}
