package io.tensorflux.monitoring.internal;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.json.JsonMapper;

/** The JSON of verdicts, baselines and request logs. Applications cannot change it. */
final class StoredJson {

	static final JsonMapper MAPPER = JsonMapper.builder()
		.disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
		.enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
		.changeDefaultNullHandling(usual -> JsonSetter.Value.construct(Nulls.FAIL, Nulls.FAIL))
		.build();

	private StoredJson() {
	}

}
