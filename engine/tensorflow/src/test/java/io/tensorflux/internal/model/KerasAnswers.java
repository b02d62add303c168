package io.tensorflux.internal.model;

import java.nio.file.Path;

import tools.jackson.databind.JsonNode;

import io.tensorflux.Tensor;

/** Reads the models in testdata/optimizer, each with one call and Python's answer. */
public final class KerasAnswers {

	private KerasAnswers() {
	}

	public static Path folder(String name) {
		return EngineTestSupport.DATA.resolve("optimizer/" + name + "/1");
	}

	public static Tensor input(String name) {
		JsonNode record = EngineTestSupport.json("optimizer/" + name + "/answer.json");
		return Tensor.of(EngineTestSupport.floats(record.get("x")),
				record.get("shape").valueStream().mapToLong(JsonNode::longValue).toArray());
	}

	public static float[] expected(String name) {
		return EngineTestSupport.floats(EngineTestSupport.json("optimizer/" + name + "/answer.json").get("y"));
	}

}
