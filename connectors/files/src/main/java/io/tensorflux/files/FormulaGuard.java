package io.tensorflux.files;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

/** Keeps a job's CSV cells from running as formulas, and counts those that it changes. */
final class FormulaGuard {

	/** A signed number starts as a formula does, but can run nothing. */
	private static final Pattern NUMBER = Pattern
		.compile("[-+](?:[\\d.,' \\u00A0\\u202F]*+(?:[eE][-+]?\\d++)?%?|(?i:inf|infinity|nan))");

	private final boolean verbatim;

	private long changed;

	FormulaGuard(boolean verbatim) {
		this.verbatim = verbatim;
	}

	/**
	 * Returns a cell's text. What a spreadsheet would run as a formula gains an
	 * apostrophe, which makes it text there.
	 */
	String cell(@Nullable Object value) {
		String text = JsonCells.text(value);
		if (this.verbatim || !isFormula(text, 0, text.length())) {
			return text;
		}
		this.changed++;
		return "'" + text;
	}

	boolean leavesAlone(CsvLine line) {
		for (int column = 0; column < line.size() && !this.verbatim; column++) {
			if (isFormula(line.text(), line.start(column), line.ends()[column])) {
				return false;
			}
		}
		return true;
	}

	/** Returns what the summary says of the changed cells, if there are any. */
	Optional<String> note() {
		return (this.changed == 0) ? Optional.empty() : Optional.of(String.format(Locale.ROOT,
				"%,d %s an apostrophe, so that no spreadsheet runs a formula. To write all cells as they are, use --verbatim or withVerbatimCells.",
				this.changed, (this.changed == 1) ? "cell gained" : "cells gained"));
	}

	private static boolean isFormula(String text, int from, int to) {
		int start = from;
		while (start < to && text.charAt(start) == ' ') {
			start++;
		}
		return start < to && switch (text.charAt(start)) {
			case '=', '+', '-', '@', '\t', '\r' ->
				!isPlainNumber(text, start, to) && !NUMBER.matcher(text.substring(from, to).strip()).matches();
			default -> false;
		};
	}

	/** A quick test that spares most negative numbers the slower pattern. */
	private static boolean isPlainNumber(String text, int start, int to) {
		int end = start + 1;
		while (end < to && (text.charAt(end) == '.' || (text.charAt(end) >= '0' && text.charAt(end) <= '9'))) {
			end++;
		}
		return text.charAt(start) == '-' && end == to;
	}

}
