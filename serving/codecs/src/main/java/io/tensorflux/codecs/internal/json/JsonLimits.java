package io.tensorflux.codecs.internal.json;

import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonFactoryBuilder;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.json.JsonWriteFeature;

import io.tensorflux.ConfigurationException;

/**
 * How far JSON may go, with parsers that hold it to that. They share nothing with the
 * application's.
 */
public final class JsonLimits {

	public static final JsonLimits DEFAULTS = new JsonLimits(64, 32, 400);

	/** Reading recurses, so deeper nesting could exhaust a thread's stack. */
	private static final int CEILING = 500;

	final int maxNesting;

	public final int maxRank;

	final int maxNumberLength;

	/** For whole documents, which may be UTF-16 as Windows saves them. */
	final JsonFactory documents;

	/** For lines, which were cut as UTF-8. */
	final JsonFactory lines;

	/**
	 * Whether to depart from TF Serving: to take {@code 400.0} as an integer and a call
	 * without inputs, and to refuse a number that is too large for a float32.
	 */
	final boolean lenient;

	public JsonLimits(int maxNesting, int maxRank, int maxNumberLength) {
		this(maxNesting, maxRank, maxNumberLength, true);
	}

	public JsonLimits(int maxNesting, int maxRank, int maxNumberLength, boolean lenient) {
		if (maxNesting < 1 || maxNesting > CEILING || maxRank < 1 || maxRank > Long.SIZE || maxNumberLength < 1) {
			throw new ConfigurationException(
					"JSON is limited to a nesting of %s, a rank of %s and numbers of %s digits.".formatted(maxNesting,
							maxRank, maxNumberLength),
					"Give at least 1 for each, a nesting of at most " + CEILING + " and a rank of at most 64.");
		}
		this.lenient = lenient;
		this.maxNesting = maxNesting;
		this.maxRank = maxRank;
		this.maxNumberLength = maxNumberLength;
		this.documents = factory(maxNesting, maxNumberLength).build();
		this.lines = factory(maxNesting, maxNumberLength).disable(TokenStreamFactory.Feature.CHARSET_DETECTION).build();
	}

	private static JsonFactoryBuilder factory(int maxNesting, int maxNumberLength) {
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
			.enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER);
	}

}
