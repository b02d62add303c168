package io.tensorflux.repository.spi;

import java.io.IOException;
import java.util.List;
import java.util.Map;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TracedFunction;
import io.tensorflux.UnknownNameException;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.batch.CallInput;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Swaps a model under functions that were derived from its graph. */
class DerivedFunctionTests extends RepositoryFixture {

	/** Adds y = -(x * factor), or -(x + factor), whose graph has no Mul. */
	private void add(int version, boolean multiplies) throws IOException {
		export("m/" + version, exporter -> Map.of("serving_default",
				exporter.define("f").input("x", DType.FLOAT32, -1).body((tf, in) -> {
					Operand<TFloat32> factor = tf.constant((float) version);
					Operand<TFloat32> x = in.get(0);
					return Map.of("y", tf.math
						.neg(multiplies ? tf.withName("hidden").math.mul(x, factor) : tf.math.add(x, factor)));
				})));
	}

	@Test
	void itFollowsSwapsHoweverItIsCalledAndKeepsOutAVersionWithoutItsTensor() throws IOException {
		add(1, true);
		start();
		GraphFunction hidden = function("m").graph().returning("hidden");
		GraphFunction again = hidden.graph().returning("hidden");
		TracedFunction doubled = this.context.define("doubled")
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> tf.math.mul(hidden.apply(tf, in.<TFloat32>get(0)).<TFloat32>get(0), tf.constant(2f)));
		CallTarget target = CallTarget.of(hidden);
		assertThat(answer(doubled)).isEqualTo(2);
		keepCalling(() -> assertThat(answer(hidden)).isIn(1f, 2f));
		add(2, true);
		awaitServed("m", 2);
		assertThat(List.of(answer(hidden), answer(again), answer(doubled))).containsExactly(2f, 2f, 4f);
		Tensors queued = target.invoker()
			.prepare(target, CallOptions.streamed(),
					version -> List.of(CallInput.whole(Tensors.of("x", Tensor.of(new float[] { 1 })))))
			.await()
			.only()
			.get();
		assertThat(queued.single().toFloat()).isEqualTo(2);
		add(3, false);
		awaitRefused("m", 3, "derived from 'serving_default' by returning [hidden]");
		assertThat(answer(hidden)).isEqualTo(2);
	}

	@Test
	void afterARestartTheVersionThatHasItsTensorReturns() throws IOException {
		add(1, true);
		add(2, false);
		start();
		assertThatExceptionOfType(UnknownNameException.class).isThrownBy(() -> function("m").graph().returning("typo"));
		assertThat(answer(function("m"))).isEqualTo(-3);
		assertThat(answer(function("m").graph().returning("hidden"))).isOne();
	}

}
