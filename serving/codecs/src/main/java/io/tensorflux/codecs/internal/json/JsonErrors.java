package io.tensorflux.codecs.internal.json;

import tools.jackson.core.JacksonException;

/** Turns Jackson's errors into words for the one who wrote the JSON. */
public final class JsonErrors {

	private JsonErrors() {
	}

	/** Returns what is wrong, without Jackson's own places and settings. */
	public static String reason(JacksonException malformed) {
		return String.valueOf(malformed.getOriginalMessage())
			.replaceAll("\\s*\\((start marker at|for \\w+ starting at).*|, from `.*`", "");
	}

}
