package io.tensorflux.codecs.spi;

import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.json.JsonWriteFeature;

import io.tensorflux.ConfigurationException;

/**
 * The limits on a caller's JSON.
 *
 * @param maxRank the most dimensions that a tensor may have
 * @param factory makes parsers that limit the nesting and the length of numbers, and that
 * share no settings with the application's
 */
public record JsonLimits(int maxRank, JsonFactory factory) {

	/** Reading recurses, so deeper nesting could exhaust a thread's stack. */
	private static final int CEILING = 500;

	public static final JsonLimits DEFAULTS = new JsonLimits(64, 32, 400);

	public JsonLimits(int maxNesting, int maxRank, int maxNumberLength) {
		this(maxRank, factory(maxNesting, maxRank, maxNumberLength));
	}

	private static JsonFactory factory(int maxNesting, int maxRank, int maxNumberLength) {
		if (maxNesting < 1 || maxNesting > CEILING || maxRank < 1 || maxRank > Long.SIZE || maxNumberLength < 1) {
			throw new ConfigurationException(
					"JSON is limited to a nesting of %s, a rank of %s and numbers of %s digits.".formatted(maxNesting,
							maxRank, maxNumberLength),
					"Give at least 1 for each, a nesting of at most " + CEILING + " and a rank of at most 64.");
		}
		return JsonFactory.builder()
			.streamReadConstraints(StreamReadConstraints.builder()
				.maxNestingDepth(maxNesting)
				.maxNumberLength(maxNumberLength)
				.maxStringLength(Integer.MAX_VALUE)
				.build())
			.enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
			.disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
			.disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
			.disable(StreamWriteFeature.AUTO_CLOSE_CONTENT)
			.enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
			.enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
			.build();
	}

}
