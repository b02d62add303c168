package io.tensorflux.tracing;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

import org.junit.jupiter.api.Test;
import org.tensorflow.op.nn.Conv2d;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/**
 * Keras has XLA compile a convolution in groups. FineTuningTests trains the same model,
 * which has them in one, two and three dimensions.
 */
class GroupedConvolutionTests extends EngineTest {

	/**
	 * Leaves the export for .ci/check_export.py, which runs it with Python TensorFlow.
	 */
	@Test
	void appliedAndExportedItAnswersAsItIsServed() {
		JsonNode python = json("tuning/grouped/steps.json");
		Tensor x = Tensor.of(floats(python.get("x")), 2, 4, 4, 4, 4);
		Path folder = DATA.resolve("tuning/grouped");
		GraphFunction served = this.context.load(folder).function();
		TracedFunction applied = this.context.define("applied")
			.input("x", DType.FLOAT32, -1, 4, 4, 4, 4)
			.body((tf, in) -> served.apply(tf, in.get(0)));
		GraphFunction copy = this.context.loadTrainable(folder).function();
		GraphFunction exported = this.context
			.load(this.context.export(Path.of("../target/for-python/grouped"), applied))
			.function();
		Tensor expected = served.call(x).single();
		for (GraphFunction function : List.of(applied, copy, exported)) {
			assertThat(function.call(x).single().toFloatArray()).as(function.toString())
				.containsExactly(expected.toFloatArray(), within(1e-4f));
		}
		JsonMapper.shared()
			.writeValue(Path.of("../target/for-python/grouped.json"),
					Map.of("x", x.toArray(float[][][][][].class), "y", expected.toArray(float[][].class)));
	}

	@Test
	void channelsFirstKeepTheirStridesAndPadding() {
		Tensors result = this.context
			.eager(tf -> tf.nn.conv2d(tf.constant(new float[][][][] { { { { 1, 2, 3 } }, { { 4, 5, 6 } } } }),
					tf.constant(new float[][][][] { { { { 10, 100 } } } }), List.of(1L, 1L, 1L, 2L), "EXPLICIT",
					Conv2d.dataFormat("NCHW").explicitPaddings(0L, 0L, 0L, 0L, 0L, 0L, 1L, 0L)));
		assertThat(result.single()).isEqualTo(Tensor.of(new float[] { 0, 20, 0, 500 }, 1, 2, 1, 2));
	}

}
