package io.tensorflux.actuator.internal;

import java.util.Locale;

/** Writes text and numbers into a drawing. */
final class SvgText {

	private SvgText() {
	}

	/** Escapes markup. A character that XML cannot hold becomes a question mark. */
	static String escape(String text) {
		return text.replace("&", "&amp;")
			.replace("<", "&lt;")
			.replace(">", "&gt;")
			.replace("'", "&#39;")
			.replaceAll("[\\p{Cntrl}\\p{Cs}\\uFFFE\\uFFFF]", "?");
	}

	static String format(String pattern, Object... values) {
		return String.format(Locale.ROOT, pattern, values);
	}

}
