package io.tensorflux.tracing;

import java.nio.file.Path;
import java.util.List;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Initializer;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfOperands;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.SavedSignature;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;

/** Each kind of model answers alike in its session, traced, eagerly and exported. */
abstract class ImportTest extends AppliedModelTest {

	ImportTest(boolean optimize) {
		super(optimize);
	}

	private void assertSameEverywhere(GraphFunction model, Tensors inputs, Path folder) {
		Tensors expected = model.call(inputs);
		TracedFunction traced = wrap(model);
		assertClose(traced.call(inputs), expected);
		assertClose(
				this.context
					.eager(tf -> model.apply(tf, byName(model, name -> TfOperands.constant(tf, inputs.get(name))))),
				expected);
		assertClose(
				this.context
					.eager(tf -> traced.apply(tf, byName(model, name -> TfOperands.constant(tf, inputs.get(name))))),
				expected);
		try (ModelVersion exported = this.context.load(this.context.export(folder, traced))) {
			assertClose(exported.function().call(inputs), expected);
			assertClose(wrap(exported.function()).call(inputs), expected);
		}
	}

	@ParameterizedTest
	@ValueSource(strings = { "models/fashion_mlp", "models/fashion_png", "models/payment_risk", "models/text_embed",
			"models/two_in_two_out", "models/scalar_in", "graphs/keras2", "graphs/keras3", "graphs/idioms",
			"graphs/jax", "graphs/tf1", "tuning/tf1", "tuning/lstm" })
	void eachSignatureAnswersAlikeTracedEagerlyAndExported(String name, @TempDir Path folder) {
		LoadedVersion model = (LoadedVersion) this.context.load(DATA.resolve(name));
		// A sparse output is applied as its three parts, so "scattered" has other names
		// there.
		List<SavedSignature> signatures = model.callable()
			.stream()
			.filter(signature -> signature.stateWriter().isEmpty() && signature.inputSpecs().ragged().isEmpty()
					&& signature.inputSpecs().optional().isEmpty() && !signature.name().equals("scattered")
					&& signature.signature().inputs().stream().noneMatch(input -> input.shape().isUnknown()))
			.toList();
		int compared = 0;
		for (SavedSignature signature : signatures) {
			Tensors inputs = MadeUpInputs.of(signature)
				.map(tensor -> (tensor.type() == DType.FLOAT32)
						? Initializer.uniform(1, 0, 1, tensor.shape().asArray()).create(DType.FLOAT32) : tensor);
			if (catchThrowable(() -> signature.call(inputs)) == null) {
				assertThatCode(() -> assertSameEverywhere(signature, inputs, folder)).as(signature.name())
					.doesNotThrowAnyException();
				RowProof own = signature.rowProof(inputs, false);
				if (own.outcome() == RowProof.Outcome.PROVEN) {
					assertThat(((ManagedFunction) wrap(signature)).rowProof(inputs, false).reason())
						.as(signature.name())
						.isEqualTo(own.reason());
				}
				compared++;
			}
		}
		assertThat(compared).isPositive();
	}

	@Test
	void unusualStateAndOpsAreImportedToo(@TempDir Path folder) {
		ModelVersion model = tuning("unusual");
		assertSameEverywhere(model.function("tables"), Tensors.of("x", Tensor.of(new String[] { "a", "abc" })), folder);
		assertSameEverywhere(model.function("frozen"), Tensors.of("x", ROW), folder);
		for (String signature : List.of("switch", "dataset", "compiled", "custom_gradient")) {
			for (float first : new float[] { 0, 1, 2, -4 }) {
				assertSameEverywhere(model.function(signature), Tensors.of("x", vector(first, 5)), folder);
			}
		}
	}

}
