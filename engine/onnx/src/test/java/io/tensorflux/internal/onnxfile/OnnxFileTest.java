package io.tensorflux.internal.onnxfile;

import java.nio.file.Path;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.spi.SavedSignature;
import io.tensorflux.tracing.EngineTest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/** Finds the files that {@code make_onnx_models.py} writes, and Python's answers. */
abstract class OnnxFileTest extends EngineTest {

	static final Tensor X = Tensor.of(python("x"), 3, 4, 6);

	static Path onnx(String name) {
		return DATA.resolve("onnx").resolve(name);
	}

	static float[] python(String name) {
		return floats(json("onnx/answers.json").get(name));
	}

	static void assertAnswersAsPython(GraphFunction function, String name) {
		assertThat(function.call(X).single().toFloatArray()).containsExactly(python(name), within(1e-4f));
	}

	final SavedSignature load(String name) {
		return (SavedSignature) this.context.load(onnx(name)).function();
	}

}
