package io.tensorflux.internal.onnx;

import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.tensorflow.Operand;

import io.tensorflux.Backend;
import io.tensorflux.Tensor;
import io.tensorflux.TracedFunction;
import io.tensorflux.spi.Optimization;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/**
 * Layers are fused however they were written, and only where that keeps their answers.
 */
class FusedFormsTests extends OnnxTest {

	static Stream<OpCase> activations() {
		return Stream.of(
				rows("GELU by Erf",
						g -> g.op("Mul", g.onX("Mul", 0.5f),
								g.op("AddV2", 1f, g.op("Erf", g.onX("RealDiv", (float) Math.sqrt(2)))))),
				rows("GELU by Erfc",
						g -> g.op("Mul", g.op("Erfc", g.onX("Mul", (float) -Math.sqrt(0.5))),
								g.op("Mul", 0.5f, g.x()))),
				rows("GELU by Tanh", g -> g.op("Mul", g.onX("Mul", 0.5f), g.op("AddV2", 1f,
						g.op("Tanh",
								g.op("Mul", 0.7978846f, g.onX("AddV2", g.op("Mul", 0.044715f, g.onX("Pow", 3f)))))))),
				rows("SiLU", g -> g.op("Mul", g.onX("Sigmoid"), g.x())));
	}

	@ParameterizedTest
	@MethodSource("activations")
	void anActivationIsFusedBeforeAProduct(OpCase activation) {
		assertThat(compare(rows("summed", g -> g.op("MatMul", activation.body().apply(g), g.weights(6, 3)))).rewrites())
			.containsEntry("activations fused", 1);
	}

	@Test
	void aSimilarActivationIsNotFused() {
		Optimization report = compare(rows("steeper",
				g -> g.op("MatMul", g.onX("Mul", g.op("Sigmoid", g.onX("Mul", 1.01f))), g.weights(6, 3))));
		assertThat(report.isRewritten()).isTrue();
		assertThat(report.rewrites()).doesNotContainKey("activations fused");
	}

	@Test
	void aLayerNormKeepsTheDifferencesOfValuesWithALargeMean() {
		OpCase norm = rows("norm", g -> {
			Operand<?> mean = g.onX("Mean", -1, Map.of("keep_dims", true));
			Operand<?> variance = g.op("Mean", g.onX("SquaredDifference", mean), -1, Map.of("keep_dims", true));
			return g.op("RealDiv", g.onX("Sub", mean), g.op("Sqrt", g.op("AddV2", variance, 1e-3f)));
		});
		TracedFunction function = define(this.context, norm);
		float[] answer = function.call(Tensor.of(new float[] { 9999, 10_001, 9999, 10_001, 9999, 10_001 }, 1, 6))
			.get(0)
			.toFloatArray();
		assertThat(report(function).rewrites()).containsEntry("layer norms fused", 1);
		assertThat(answer[1]).isCloseTo((float) (1 / Math.sqrt(1.001)), within(1e-5f));
	}

	@Test
	void rareEventsKeepTheirOrderAndSize() {
		TracedFunction sigmoid = define(this.context, OpCase.of("rare", g -> g.onX("Sigmoid"), -1));
		float[] scores = { -14, -16, -17, -20, -60 };
		float[] found = sigmoid.call(vector(scores)).get(0).toFloatArray();
		assertThat(report(sigmoid).oneRow().backend()).isEqualTo(Backend.ONNX);
		for (int i = 0; i < scores.length; i++) {
			assertThat(found[i] * (1 + Math.exp(-scores[i]))).isCloseTo(1, within(1e-5));
		}
	}

	private static OpCase rows(String name, Function<RawOps, Operand<?>> body) {
		return OpCase.of(name, body, -1, 6);
	}

}
