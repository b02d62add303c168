package io.tensorflux.repository.internal;

import java.util.Set;

import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamContext;
import tools.jackson.core.exc.StreamReadException;

import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.JsonBody;

/**
 * Copies a file of samples with their names and nesting, but none of their values. What
 * is wrong with the copy can be told to anyone, though the samples may be real requests.
 */
final class BlankedSamples {

	/** The keys whose values are part of the format. */
	private static final Set<String> KEPT = Set.of("signature_name", "logFormat", "excluded");

	private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

	private BlankedSamples() {
	}

	static JsonBody of(JsonBody samples, String usage) {
		return JsonBody.of(JsonBody.toBytes(out -> samples.read(usage, json -> {
			try {
				for (; json.currentToken() != null; json.nextToken()) {
					copy(json, out);
				}
				return json;
			}
			catch (StreamReadException malformed) {
				throw new InvalidInputException(
						"It is cut short or is not valid JSON, in line " + json.currentLocation().getLineNr() + ".",
						usage);
			}
		})));
	}

	private static void copy(JsonParser json, JsonGenerator out) {
		JsonToken token = json.currentToken();
		if (!token.isScalarValue() || token == JsonToken.VALUE_NULL || isKept(json.streamReadContext())) {
			out.copyCurrentEvent(json);
		}
		else if (token == JsonToken.VALUE_STRING) {
			// This is a text, a number and Base64 at once.
			out.writeString(NOT_FINITE.contains(json.getString()) ? "NaN" : "0000");
		}
		else if (token.isBoolean()) {
			out.writeBoolean(false);
		}
		else {
			out.writeNumber(0);
		}
	}

	/** An input may have such a name too, but it lies deeper. */
	private static boolean isKept(TokenStreamContext place) {
		TokenStreamContext object = place.inArray() ? place.getParent() : place;
		int objects = 0;
		for (TokenStreamContext outer = object; outer != null; outer = outer.getParent()) {
			objects += outer.inObject() ? 1 : 0;
		}
		return objects <= 2 && KEPT.contains(String.valueOf(object.currentName()));
	}

}
