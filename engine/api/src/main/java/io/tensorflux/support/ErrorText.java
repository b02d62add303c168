package io.tensorflux.support;

/** Prepares text from a request for use in an error message. */
public final class ErrorText {

	private static final int MAX_LENGTH = 80;

	private ErrorText() {
	}

	/** Cuts the text down to what an error should repeat. */
	public static String shorten(String text) {
		return (text.length() > MAX_LENGTH)
				? text.substring(0, text.offsetByCodePoints(0, text.codePointCount(0, MAX_LENGTH - 1))) + "..." : text;
	}

}
