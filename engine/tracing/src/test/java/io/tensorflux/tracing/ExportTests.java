package io.tensorflux.tracing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.types.TFloat32;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.ModelVersion;
import io.tensorflux.OperandList;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfQueue;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class ExportTests extends EngineTest {

	private final TfVariable<TFloat32> scale = this.context.variable("layer 1/scale", TFloat32.class, vector(2, 3));

	private final TracedFunction grow = this.context.define("grow")
		.input("x", DType.FLOAT32, -1, 2)
		.input("rounds", DType.INT32)
		.body((tf, in) -> {
			OperandList last = Control.whileLoop(tf, List.of(in.get(0), in.get(1)),
					(t, v) -> t.math.greater(v.get(1), t.constant(0)),
					(t, v) -> List.of(t.math.mul(v.get(0), this.scale.read(t)), t.math.sub(v.get(1), t.constant(1))));
			return Map.of("y", last.get(0), "label", Control.cond(tf, tf.math.greater(in.get(1), tf.constant(0)),
					t -> t.constant("grown é"), t -> t.constant("same")));
		});

	private final Tensors arguments = Tensors.of("x", Tensor.of(new float[] { 1, 10 }, 1, 2), "rounds",
			Tensor.scalar(2));

	@Test
	void eachExportIsTheNextVersionAndAnswersAsTheFunctionDid(@TempDir Path folder) throws IOException {
		Files.createDirectories(folder.resolve("0007"));
		Tensors before = this.grow.call(this.arguments);
		assertThat(this.context.export(folder, this.grow)).hasFileName("8");
		this.scale.assign(vector(1, 1));
		assertThat(together(3, thread -> this.context.export(folder, this.grow).getFileName().toString()))
			.containsExactlyInAnyOrder("9", "10", "11");
		assertThat(folder.toFile().list()).hasSize(5);
		TfContext other = open(TfContext.builder());
		assertThat(other.load(folder.resolve("8")).function().call(this.arguments)).isEqualTo(before);
		assertThat(other.load(folder).function().call(this.arguments)).isEqualTo(this.grow.call(this.arguments))
			.isNotEqualTo(before);
	}

	@Test
	void aFunctionWithoutVariablesExportsToo(@TempDir Path folder) {
		TracedFunction negate = this.context.define("negate")
			.input("x", DType.INT64)
			.xla(true)
			.body((tf, in) -> tf.math.neg(in.get(0)));
		assertThat(this.context.load(this.context.export(folder, negate))
			.function()
			.call(Tensor.scalar(4L))
			.single()
			.toLong()).isEqualTo(-4);
	}

	@Test
	void whatCannotBeExportedLeavesNothingBehind(@TempDir Path folder) {
		TfQueue queue = this.context.queue("work", 1, TensorSpec.of("x", DType.INT32));
		assertThatThrownBy(
				() -> this.context.export(folder, this.context.define("size").body((tf, in) -> queue.size(tf))))
			.hasMessageContaining("queue 'work'");
		assertThatThrownBy(
				() -> this.context.export(folder, this.context.define("open").input("x").body((tf, in) -> in.get(0))))
			.hasMessageContaining("Declare the type and shape");
		assertThat(folder).isEmptyDirectory();
	}

	@Test
	void aFunctionThatNoKernelCanRunIsNotExported(@TempDir Path folder) {
		TracedFunction withoutKernel = this.context.define("reciprocal")
			.input("x", DType.INT32, -1)
			.body((tf, in) -> tf.math.reciprocal(in.get(0)));
		TracedFunction refusedByKernel = this.context.define("cast").input("x", DType.STRING, -1).body((tf, in) -> {
			this.scale.assignAdd(tf, tf.array(1f, 1f));
			return tf.dtypes.cast(in.get(0), TFloat32.class);
		});
		assertThatThrownBy(
				() -> this.context.export(folder, Map.of("serving_default", this.grow, "other", withoutKernel)))
			.hasMessageContainingAll("not written", "'other'", "has no kernel");
		assertThatThrownBy(() -> this.context.export(folder, refusedByKernel)).hasMessageContainingAll("not written",
				"Cast string to float");
		assertThat(folder).isEmptyDirectory();
		assertThat(this.scale.value()).isEqualTo(vector(2, 3));
	}

	@Test
	void checkingAnExportWritesNoFileAndAllowsForItsOwnChecks(@TempDir Path folder) {
		Path log = folder.resolve("log.txt");
		TracedFunction write = this.context.define("write").input("text", DType.STRING).body((tf, in) -> {
			tf.io.writeFile(tf.constant(log.toString()), in.get(0));
			return in.get(0);
		});
		TracedFunction checked = this.context.define("checked")
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> tf.debugging.checkNumerics(tf.math.log(in.get(0)), "zero"));
		ModelVersion model = this.context
			.load(this.context.export(folder.resolve("model"), Map.of("write", write, "checked", checked)));
		assertThat(log).doesNotExist();
		assertThat(model.function("checked").call(vector(1)).single()).isEqualTo(vector(0));
	}

	/** Leaves files for .ci/check_export.py, which reads them with Python TensorFlow. */
	@Test
	void writesFilesForPython() throws IOException {
		Path root = Path.of("../target/for-python");
		TracedFunction bump = this.context.define("bump").input("by", DType.FLOAT32, 2).body((tf, in) -> {
			this.scale.assignAdd(tf, in.get(0));
			return this.scale.read(tf);
		});
		Path version = this.context.export(root.resolve("model"), Map.of("serving_default", this.grow, "bump", bump));

		Tensors answers = this.grow.call(this.arguments);
		JsonMapper.shared()
			.writeValue(root.resolve("answers.json"), Map.of("outputs", Map.of("y",
					answers.get("y").toArray(float[][].class), "label", answers.get("label").toStringArray()[0])));
		assertThat(this.context.load(version).function("bump").call(vector(1, 1)).single()).isEqualTo(vector(3, 4));
	}

}
