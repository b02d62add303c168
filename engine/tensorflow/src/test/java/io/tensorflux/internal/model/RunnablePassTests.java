package io.tensorflux.internal.model;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.spi.SavedSignature;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.within;

class RunnablePassTests extends RuntimeTest {

	private static final Tensor ROW = Tensor.of(new float[] { 0.5f, -1 }, 1, 2);

	@ParameterizedTest
	@CsvSource(delimiter = '|',
			textBlock = """
					cudnn     | op CudnnRNN, at      | while/cond/CudnnRNN, has no kernel for CPU | use_cudnn=False
					callback  | op PyFunc, at        | while/cond/PyFunc, calls back into Python  | tf.numpy_function
					later_xla | op XlaCallModule, at | has version 10                             | JAX 0.4.38
					tpu_xla   | op XlaCallModule, at | compiled for [TPU] only                    | native_serialization_platforms
					unfed     | op Placeholder, at   | keep, is no input                          | placeholder_with_default
					""")
	void aModelThatCanNeverAnswerIsRefusedWithTheOpItsPlaceAndAFix(String model, String op, String why, String fix) {
		assertThatExceptionOfType(ModelLoadException.class).isThrownBy(() -> this.runtime.load(graph(model)))
			.withMessageContainingAll("serving_default", op, why, fix);
	}

	@Test
	void opsThatNoSignatureReachesAreIgnored() {
		assertThat(this.runtime.load(graph("training_ops")).function().call(ROW).single().toFloatArray())
			.containsExactly(1, -2);
	}

	@Test
	void oneBadSignatureLeavesTheOthersWorking() {
		ModelVersion model = this.runtime.load(graph("bad_extra_signature"));
		assertThat(model.function().call(ROW).single().toFloatArray()).containsExactly(1, -2);
		assertFails(() -> model.function("explain"), StatusCode.UNIMPLEMENTED, "PyFunc");
	}

	@Test
	void aFailureThatOnlyARunShowsIsStillNotTheCallers() {
		assertFails(() -> this.runtime.load(graph("unreadable_xla")).function().call(ROW), StatusCode.INTERNAL,
				"XlaCallModule", "JAX 0.4.38");
	}

	@Test
	void aJaxExportIsServedAndHasNoState() {
		SavedSignature function = (SavedSignature) this.runtime.load(graph("jax")).function();
		assertThat(function.call(ROW).single().toFloatArray()).containsExactly(floats(json("graphs/jax/answer.json")),
				within(1e-6f));
		assertThat(function.stateWriter()).isEmpty();
	}

}
