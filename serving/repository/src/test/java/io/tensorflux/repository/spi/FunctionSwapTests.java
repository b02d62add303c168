package io.tensorflux.repository.spi;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TracedFunction;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;

/** Swaps a model under a function that applies it. */
class FunctionSwapTests extends RepositoryFixture {

	private final List<String> tracingThreads = new CopyOnWriteArrayList<>();

	private TracedFunction plusOne;

	private void startWithFunction() {
		start();
		GraphFunction model = function("m");
		this.plusOne = this.context.define("plusOne").input("x", DType.FLOAT32, -1, 2).body((tf, in) -> {
			this.tracingThreads.add(Thread.currentThread().getName());
			return tf.math.add(model.apply(tf, in.<TFloat32>get(0)).<TFloat32>get("y"), tf.constant(1f));
		});
		// An application asks for the signature at start-up, which traces the function.
		this.plusOne.signature();
	}

	private float[] answerOfFunction() {
		return this.plusOne.call(Tensor.of(new float[] { 1, 2 }, 1, 2)).single().toFloatArray();
	}

	@Test
	void itFollowsSwapsWithoutAFailedCallAndTheOldVersionIsFreed() throws IOException {
		copy("tuning/times_2", "m/1");
		// A faster graph is kept only if it wins a race, and would change the count
		// below.
		this.options.put("m", admitting(false, AdmissionOptions.DEFAULTS.tolerance(), false));
		startWithFunction();
		ManagedContext managed = ManagedContext.of(this.context);
		assertThat(answerOfFunction()).containsExactly(3, 5);
		long live = managed.liveObjects();
		keepCalling(() -> assertThat(answerOfFunction()).isIn(new float[] { 3, 5 }, new float[] { 4, 7 }));
		this.tracingThreads.clear();

		copy("tuning/times_3", "m/2");
		awaitServed("m", 2);
		assertThat(answerOfFunction()).containsExactly(4, 7);
		assertThat(this.tracingThreads).singleElement().asString().startsWith("tensorflux-load");

		copy("tuning/wider", "m/3");
		awaitRefused("m", 3, "break the function 'plusOne'");
		assertThat(answerOfFunction()).containsExactly(4, 7);
		await().untilAsserted(() -> assertThat(managed.liveObjects()).isEqualTo(live));
		assertThat(this.plusOne.traces()).hasSize(1);
	}

	@Test
	void aVersionThatFailsOnlyWhenItRunsIsRefusedToo() throws IOException {
		copy("tuning/times_2", "m/1");
		startWithFunction();
		answerOfFunction();
		export("m/2", exporter -> Map.of("serving_default", exporter.define("picky")
			.input("x", DType.FLOAT32, -1, 2)
			.body((tf, in) -> Map.of("y",
					tf.debugging.checkNumerics(tf.math.sqrt(tf.math.neg(in.<TFloat32>get(0))), "positive input")))));
		awaitRefused("m", 2, "positive input");
		assertThat(answerOfFunction()).containsExactly(3, 5);
	}

	@Test
	void afterARestartTheRefusedVersionIsPassedOverAgain() throws IOException {
		copy("tuning/times_2", "m/1");
		copy("tuning/wider", "m/2");
		startWithFunction();
		assertThat(answerOfFunction()).containsExactly(3, 5);
		awaitServed("m", 1);
	}

}
