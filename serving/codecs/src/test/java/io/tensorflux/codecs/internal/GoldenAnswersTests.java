package io.tensorflux.codecs.internal;

import java.nio.file.Path;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.spi.InputSpecs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/** The models from Python, with the requests and answers that Python recorded. */
class GoldenAnswersTests {

	private final TfContext context = TfContext.create();

	@AfterEach
	void close() {
		this.context.close();
	}

	@ParameterizedTest
	@ValueSource(strings = { "fashion_mlp", "fashion_png", "payment_risk", "text_embed" })
	void answersEqualPythons(String name) {
		JsonNode golden = JsonMapper.shared().readTree(Path.of("../../testdata/golden", name + ".json"));
		GraphFunction function = this.context.load(Path.of("../../testdata/models", name)).function();
		Tensors inputs = JsonBody.of(JsonMapper.shared().writeValueAsBytes(golden.get("request")))
			.readPredict(key -> InputSpecs.of(function.signature().inputs()))
			.inputs();
		JsonNode expected = golden.at("/response/outputs");
		// Often enough for a cheap model to move to the calling thread.
		for (int round = 0; round < 5; round++) {
			function.call(inputs).toMap().forEach((key, output) -> {
				JsonNode values = expected.isObject() ? expected.get(key) : expected;
				if (output.type() == DType.FLOAT32) {
					assertThat(output.toFloatArray()).containsExactly(floats(values), within(1e-5f));
				}
				else {
					assertThat(JsonMapper.shared()
						.readTree(JsonBody.toBytes(json -> PredictJson.write(json, Tensors.of(key, output), false)))
						.get("outputs")).isEqualTo(values);
				}
			});
		}
	}

	private static float[] floats(JsonNode node) {
		return node.isArray()
				? Tensor.concat(node.valueStream().map(child -> Tensor.of(floats(child))).toList()).toFloatArray()
				: new float[] { (float) node.doubleValue() };
	}

}
