package io.tensorflux.internal.model;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;

import static io.tensorflux.internal.model.KerasAnswers.expected;
import static io.tensorflux.internal.model.KerasAnswers.folder;
import static io.tensorflux.internal.model.KerasAnswers.input;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.within;

/** Rewritten graphs answer as the saved ones do, and those that would not are dropped. */
@Tag("kernels")
class OptimizerTests extends RuntimeTest {

	private final ModelRuntime asSaved = open(false);

	@ParameterizedTest
	@ValueSource(strings = { "convolutional", "encoder" })
	void kerasModelsAnswerAsInPythonFromManyThreads(String name) {
		GraphFunction model = this.runtime.load(folder(name)).function();
		assertThat(report(model).isRewritten()).as(report(model).toString()).isTrue();
		together(4,
				thread -> IntStream.range(0, 20)
					.mapToObj(call -> model.call(input(name).rows(0, 1 + call % 2)).single())
					.toList())
			.forEach(answers -> answers.forEach(answer -> assertThat(answer.toFloatArray())
				.containsExactly(Arrays.copyOf(expected(name), answer.size()), within(2e-5f))));
	}

	@Test
	void theReportCountsTheRewritesAndTheProfileNamesTheLayers() {
		GraphFunction model = this.runtime.load(folder("convolutional")).function();
		assertThat(report(model).rewrites()).containsEntry("batch norms and scales folded", 5)
			.containsEntry("paddings folded", 2);
		assertThat(((ManagedFunction) model).profile(Tensors.of("x", input("convolutional")), Duration.ofMinutes(1))
			.toString()).containsPattern("stem.*/weights").doesNotContain("Rsqrt");
		assertThat(model.graph().operations()).extracting(GraphNode::name).noneMatch(name -> name.contains("folded"));
		assertThat(report(this.runtime.load(folder("encoder")).function()).rewrites())
			.containsEntry("sequence products flattened", 4);
	}

	@Test
	void signaturesWithOneGraphShareOneRewrite() {
		ModelVersion model = this.runtime.load(folder("convolutional"));
		assertThat(report(model.function("serve"))).isSameAs(report(model.function()));
		model.close();
		assertThat(this.runtime.liveObjects()).isZero();
		assertThatExceptionOfType(ClosedException.class)
			.isThrownBy(() -> model.function().call(input("convolutional")));
	}

	@Test
	void oddInputsGetWhatTheSavedGraphGives() {
		GraphFunction model = this.runtime.load(folder("convolutional")).function();
		GraphFunction saved = this.asSaved.load(folder("convolutional")).function();
		assertThat(report(saved).notes()).containsExactly("optimize.enabled is false");
		float[] values = input("convolutional").toFloatArray();
		values[7] = Float.NaN;
		Tensor odd = Tensor.of(values, 2, 12, 12, 3);
		assertThat(model.call(odd).single()).isEqualTo(saved.call(odd).single());
		List<Tensors> larger = List.of(Tensors.of("x", Tensor.zeros(DType.FLOAT32, 1, 15, 15, 3)));
		assertThat(((ManagedFunction) model).run(larger, false, CallControl.NONE))
			.isEqualTo(((ManagedFunction) saved).run(larger, false, CallControl.NONE));
	}

	@Test
	void aGraphWithALargeOffsetIsKeptWithTheReason() {
		GraphFunction model = this.runtime.load(folder("rounding")).function();
		assertThat(report(model).toString()).contains("not rewritten", "large offset");
		assertThat(model.call(Tensor.of(new float[] { 0.01f, 1 }, 1, 2)).single().toFloatArray()).containsExactly(0, 2);
	}

	@Test
	void aWeightThatAnotherSignatureChangesIsNotFrozen() {
		ModelVersion model = this.runtime.load(folder("retrained"));
		model.function("double").call();
		assertThat(model.function().call(Tensor.of(new float[] { 1, 2 }, 1, 2)).single().toFloatArray())
			.containsExactly(2, 4);
		assertThat(report(model.function()).toString()).contains("another signature changes");
	}

	@Test
	void assertionsStillRun() {
		GraphFunction model = this.runtime.load(folder("checked")).function();
		assertThat(report(model).isRewritten()).isTrue();
		assertFails(() -> model.call(Tensor.of(new float[] { 1, 20 }, 1, 2)), StatusCode.INVALID_ARGUMENT,
				"x is too large");
	}

	@ParameterizedTest
	@ValueSource(strings = { "convolutional", "encoder" })
	@EnabledIfEnvironmentVariable(named = "TF_ENABLE_ONEDNN_OPTS", matches = "1")
	void bfloat16IsUsedWithinTheToleranceAndRefusedBeyondIt(String name) {
		GraphFunction model = load(name, new OptimizeOptions(true, null, Precision.BFLOAT16, 0.1));
		assertThat(report(model).precision()).as(report(model).toString()).isEqualTo(Precision.BFLOAT16);
		assertThat(report(model).deviation()).isBetween(1e-5, 0.1);
		assertThat(model.call(input(name)).single().toFloatArray()).containsExactly(expected(name), within(0.1f));
		assertThatExceptionOfType(ModelLoadException.class)
			.isThrownBy(() -> load(name, new OptimizeOptions(true, null, Precision.BFLOAT16, 1e-5)))
			.withMessageContainingAll("In bfloat16 its answers move", "tolerance");
	}

	@Test
	void theCallOfATinyGraphIsInlined() {
		ManagedFunction echo = (ManagedFunction) this.runtime.load(model("echo_f32")).function();
		assertThat(echo.profile(Tensors.of("x", Tensor.zeros(DType.FLOAT32, 1, 4)), Duration.ZERO).toString())
			.doesNotContain("= PartitionedCall");
	}

	private GraphFunction load(String name, OptimizeOptions options) {
		LoadedVersion model = this.runtime.load(name, folder(name), LoadOptions.DEFAULTS);
		model.optimize(Map.of(), options);
		return model.function();
	}

	private static Optimization report(Object signatureOrTrace) {
		return ((Optimizable) signatureOrTrace).optimization();
	}

}
