package io.tensorflux.train;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TracedFunction;
import io.tensorflux.tracing.EngineTest;

import static org.assertj.core.api.Assertions.assertThat;

/** Leaves files for .ci/check_export.py, which reads them with Python TensorFlow. */
class PythonFilesTests extends EngineTest {

	@Test
	void writesACheckpointForPython() {
		this.context.variable("layer 1/scale", TFloat32.class, vector(2, 3));
		Path prefix = Checkpoints.of(Path.of("../target/for-python/checkpoints"), this.context).save();
		assertThat(Path.of(prefix + ".index")).exists();
	}

	@Test
	void writesAWholeModelForPython() throws IOException {
		GraphFunction embed = this.context.load(model("text_embed")).function();
		GraphFunction suffix = this.context.load(DATA.resolve("tuning/unusual")).function("asset");
		Dense head = new Dense(this.context, "head", 8, 2);
		TracedFunction whole = this.context.define("whole")
			.input("text", DType.STRING, -1)
			.body((tf, in) -> Map.of("scores",
					head.apply(tf, embed.apply(tf, tf.strings.lower(in.get(0))).get("embedding")), "noted",
					suffix.apply(tf, in.get(0)).get(0)));
		Tensors answers = whole.call(Tensor.of(new String[] { "Very GOOD film", "unknown café" }));
		assertThat(this.context.export(Path.of("../target/for-python/whole"), whole).resolve("assets/note.txt"))
			.exists();
		JsonMapper.shared()
			.writeValue(Path.of("../target/for-python/whole.json"), answers.get("scores").toArray(float[][].class));
	}

}
