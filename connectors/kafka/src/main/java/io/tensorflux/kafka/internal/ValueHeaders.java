package io.tensorflux.kafka.internal;

import java.util.Arrays;
import java.util.regex.Pattern;

import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;

/**
 * Knows the headers that describe a record's value, and so would mislead the reader of an
 * answer. Those that describe its key stay true, since the answer has the same key.
 */
final class ValueHeaders {

	private static final Pattern NAMES = Pattern.compile(String.join("|",
			// Spring's types. __KeyTypeId__ is that of the keys of a value that is a map.
			"(json)?__(Content|Key)?TypeId__", "json_resolvableType", "spring\\.message\\.value\\.type",
			"spring\\.kafka\\.serialization\\.selector", "springDeserializerExceptionValue",
			// The format, also as Spring Cloud Stream and CloudEvents name it.
			"(original)?content[-_]?(type|length|encoding|md5)", "ce_data(contenttype|schema)",
			// The schema, in Confluent's registry and in Apicurio's.
			"__value_schema_id", "apicurio\\.(?!key\\.).*",
			// A dead letter that is scored again is no longer bad.
			"tensorflux-(error|source)"), Pattern.CASE_INSENSITIVE);

	private ValueHeaders() {
	}

	/** Returns all other headers, in order. */
	static Header[] others(Headers headers) {
		Header[] all = headers.toArray();
		return (all.length == 0) ? all
				: Arrays.stream(all).filter(header -> !NAMES.matcher(header.key()).matches()).toArray(Header[]::new);
	}

}
