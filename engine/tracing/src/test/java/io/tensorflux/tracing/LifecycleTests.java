package io.tensorflux.tracing;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;

import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

class LifecycleTests extends EngineTest {

	@Test
	void callsAfterClosingThrow() {
		ModelVersion model = this.context.load(model("scalar_in"));
		GraphFunction other = this.context.load(model("scalar_in")).function();
		model.close();
		model.close();
		assertThatExceptionOfType(ClosedException.class).isThrownBy(() -> model.function().call(Tensor.scalar(1f)));
		assertThat(other.call(Tensor.scalar(1f)).single().toFloat()).isEqualTo(2);
		this.context.close();
		assertThatExceptionOfType(ClosedException.class).isThrownBy(() -> other.call(Tensor.scalar(1f)));
		assertThatExceptionOfType(ClosedException.class).isThrownBy(other::graph);
		assertThatExceptionOfType(ClosedException.class).isThrownBy(() -> this.context.load(model("scalar_in")));
		assertThatExceptionOfType(ClosedException.class).isThrownBy(() -> this.context.eager(tf -> tf.constant(1)));
	}

	@Test
	void closingWaitsForARunningCall() {
		CompletableFuture<Void> started = new CompletableFuture<>();
		CompletableFuture<Void> release = new CompletableFuture<>();
		CompletableFuture<Tensors> call = background(() -> this.context.eager(tf -> {
			started.complete(null);
			release.join();
			return tf.math.neg(tf.constant(1));
		}));
		started.join();
		CompletableFuture<Void> closing = CompletableFuture.runAsync(this.context::close,
				task -> new Thread(task).start());
		await().until(() -> catchThrowable(() -> this.context.eager(tf -> null)) instanceof ClosedException);
		assertThat(closing).isNotDone();
		release.complete(null);
		closing.join();
		assertThat(call.join().single().toInt()).isEqualTo(-1);
	}

	@Test
	void closingCancelsCallsThatOutlastTheLimit() {
		TfContext impatient = open(
				TfContext.builder().session(SessionOptions.defaults().withShutdownTimeout(Duration.ofMillis(100))));
		GraphFunction model = impatient.load(model("edge_cases")).function("spin");
		List<CompletableFuture<Tensors>> calls = Stream
			.of(model, ControlTests.endless(impatient, false), ControlTests.endless(impatient, true))
			.map(function -> background(() -> function.call(Tensor.scalar(1f))))
			.toList();
		awaitNativeCalls("TF_SessionRun", 2);
		awaitNativeCalls("TFE_Execute", 1);
		impatient.close();
		calls.forEach(call -> assertThat(catchThrowable(call::join).getCause())
			.hasFieldOrPropertyWithValue("code", StatusCode.CANCELLED)
			.hasMessageContaining("shutdown-timeout"));
	}

	@Test
	void closingUnderLoadGivesEachCallerAnAnswerOrAnError() {
		GraphFunction model = this.context.load(model("scalar_in")).function();
		GraphFunction traced = this.context.define("next")
			.input("x")
			.body((tf, in) -> tf.math.add(in.get(0), tf.constant(1f)));
		assertThat(together(8, thread -> catchThrowable(() -> {
			for (int i = 0; i < 1_000_000; i++) {
				assertThat(((thread % 2 == 0) ? model : traced).call(Tensor.scalar((float) i)).single().toFloat())
					.isEqualTo(i + 1);
				if (thread == 1 && i == 300) {
					this.context.close();
				}
			}
		}))).hasOnlyElementsOfType(ClosedException.class);
	}

	@Test
	void aCallOnTheCallingThreadFailsOnceItHasOverrunTheTimeout() {
		TracedFunction square = open(
				TfContext.builder().session(SessionOptions.defaults().withTimeout(Duration.ofMillis(50))))
			.define("square")
			.input("side", DType.INT32, 2)
			.body((tf, in) -> {
				Operand<TFloat32> ones = tf.fill(in.<TInt32>get(0), tf.constant(1f));
				return tf.math.mean(tf.linalg.matMul(ones, ones), tf.constant(new int[] { 0, 1 }));
			});
		await().ignoreExceptions()
			.until(() -> IntStream.range(0, 200)
				.allMatch(i -> square.call(Tensor.of(new int[] { 2, 2 })).single().toFloat() == 2));
		assertFails(() -> square.call(Tensor.of(new int[] { 3000, 3000 })), StatusCode.DEADLINE_EXCEEDED, "50 ms");
	}

	@Test
	void theTimeoutEndsAModelsLoop() {
		GraphFunction spin = open(
				TfContext.builder().session(SessionOptions.defaults().withTimeout(Duration.ofMillis(500))))
			.load(model("edge_cases"))
			.function("spin");
		assertFails(() -> spin.call(Tensor.scalar(1f)), StatusCode.DEADLINE_EXCEEDED, "500 ms",
				"tensorflux.session.timeout");
		assertThat(spin.call(Tensor.scalar(-1f)).single().toFloat()).isEqualTo(-1);
	}

}
