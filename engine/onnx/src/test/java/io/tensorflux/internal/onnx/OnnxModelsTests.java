package io.tensorflux.internal.onnx;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.Backend;
import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Initializer;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.internal.model.Outcome;
import io.tensorflux.internal.model.OutcomeCases;
import io.tensorflux.internal.model.RuntimeTest;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;
import io.tensorflux.spi.SavedSignature;

import static io.tensorflux.internal.model.KerasAnswers.expected;
import static io.tensorflux.internal.model.KerasAnswers.folder;
import static io.tensorflux.internal.model.KerasAnswers.input;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;

/** Models from Python answer on ONNX Runtime as they did there. */
class OnnxModelsTests extends RuntimeTest {

	OnnxModelsTests() {
		super(Backend.ONNX);
	}

	@ParameterizedTest
	@ValueSource(strings = { "convolutional", "encoder" })
	void kerasModelsRunWhollyOnItFromManyThreads(String name) {
		GraphFunction model = this.runtime.load(folder(name)).function();
		assertThat(report(model).batch().backend()).as(report(model).toString()).isEqualTo(Backend.ONNX);
		assertThat(report(model).notes()).isEmpty();
		together(4,
				thread -> IntStream.range(0, 40)
					.mapToObj(call -> model.call(input(name).rows(0, 1 + call / 4 % 2)).single())
					.toList())
			.forEach(answers -> answers.forEach(answer -> assertThat(answer.toFloatArray())
				.containsExactly(Arrays.copyOf(expected(name), answer.size()), within(2e-5f))));
	}

	@Test
	void anEncodersLayersAreFusedAndItsProfileNamesThem() {
		GraphFunction model = this.runtime.load(folder("encoder")).function();
		assertThat(report(model).rewrites()).containsKeys("layer norms fused", "activations fused");
		assertThat(
				((ManagedFunction) model).profile(Tensors.of("x", input("encoder")), Duration.ofMinutes(1)).toString())
			.containsPattern("layer_normalization.*LayerNormalization")
			.contains("Gelu", "multi_head_attention")
			.doesNotContain("Einsum(");
	}

	@Test
	void picturesAreDecodedByTensorFlowAndScoredByOnnxRuntime() {
		GraphFunction model = this.runtime.load(model("fashion_png")).function();
		GraphFunction saved = open(false).load(model("fashion_png")).function();
		assertThat(report(model).toString()).contains("for one row on ONNX Runtime", "regions");
		Tensors pictures = MadeUpInputs.of((SavedSignature) model);
		assertThat(model.call(pictures).get("scores").toFloatArray())
			.containsExactly(saved.call(pictures).get("scores").toFloatArray(), within(1e-5f));
		Tensor noPicture = Tensor.of(new String[] { "no picture" });
		assertThatThrownBy(() -> model.call(noPicture))
			.hasMessage(catchThrowable(() -> saved.call(noPicture)).getMessage());
	}

	@ParameterizedTest
	@CsvSource({ "dilated, dilated convolutions fused", "required_feature, variables frozen" })
	void dilationsOfOpenSizesAndParsedRecordsReachIt(String name, String rewrite) {
		GraphFunction model = this.runtime.load(OutcomeCases.folder(name)).function();
		assertThat(report(model).oneRow().backend()).as(report(model).toString()).isEqualTo(Backend.ONNX);
		assertThat(report(model).rewrites()).containsKey(rewrite);
		OutcomeCases.cases(name)
			.forEach(call -> OutcomeCases.python(call).isMatchedBy(Outcome.of(model, OutcomeCases.inputs(call))));
	}

	@Test
	void anAssertionFailsInTheUsersWords() {
		GraphFunction model = this.runtime.load(folder("checked")).function();
		assertThat(report(model).oneRow().backend()).isEqualTo(Backend.ONNX);
		assertFails(() -> model.call(Tensor.of(new float[] { 1, 20 }, 1, 2)), StatusCode.INVALID_ARGUMENT,
				"x is too large");
	}

	@Test
	void closingAVersionFreesItsSessionsAndFiles() {
		for (int swap = 0; swap < 3; swap++) {
			ModelVersion version = this.runtime.load(folder("convolutional"));
			version.function().call(input("convolutional"));
			version.close();
			assertThat(this.runtime.liveObjects()).isZero();
			assertThatExceptionOfType(ClosedException.class)
				.isThrownBy(() -> version.function().call(input("convolutional")));
		}
	}

	@Test
	void int8IsUsedWithinTheToleranceAndRefusedBeyondIt() {
		Tensor rows = Initializer.uniform(1, 0, 1, 4, 784).create(DType.FLOAT32);
		float[] exact = open(false).load(model("fashion_mlp")).function().call(rows).single().toFloatArray();
		GraphFunction model = inInt8(0.1);
		assertThat(report(model).precision()).as(report(model).toString()).isEqualTo(Precision.INT8);
		assertThat(model.call(rows).single().toFloatArray()).isNotEqualTo(exact).containsExactly(exact, within(0.1f));
		assertThatExceptionOfType(ModelLoadException.class).isThrownBy(() -> inInt8(1e-7))
			.withMessageContainingAll("In int8 its answers move", "tolerance");
	}

	@Test
	void inInt8ALargeRowDoesNotChangeTheAnswerToItsNeighbour() {
		GraphFunction model = inInt8(0.1);
		Tensor small = Initializer.uniform(1, 0, 1, 1, 784).create(DType.FLOAT32);
		Tensor large = Initializer.uniform(2, 0, 10_000, 1, 784).create(DType.FLOAT32);
		assertThat(model.call(Tensor.concat(List.of(small, large))).single().row(0).toFloatArray())
			.containsExactly(model.call(small).single().toFloatArray(), within(1e-6f));
	}

	private GraphFunction inInt8(double tolerance) {
		LoadedVersion model = this.runtime.load("mlp", model("fashion_mlp/1"), LoadOptions.DEFAULTS);
		model.optimize(Map.of(), new OptimizeOptions(true, null, Precision.INT8, tolerance));
		return model.function();
	}

	private static Optimization report(GraphFunction model) {
		return ((Optimizable) model).optimization();
	}

}
