package io.tensorflux.internal.capi;

import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;

import org.assertj.core.util.introspection.FieldSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.internal.model.RuntimeTest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Which calls of real models the policy keeps on the calling thread. */
class CallingThreadTests extends RuntimeTest {

	@ParameterizedTest
	@CsvSource({ "serving_default, 1000, false", "short, 14, true" })
	void aChainOfCallsDoesNotOverflowASmallStack(String signature, float added, boolean inline) throws Exception {
		GraphFunction chain = this.runtime.load(model("long_chain")).function(signature);
		FutureTask<Boolean> calls = new FutureTask<>(() -> IntStream.range(0, 500)
			.allMatch(i -> chain.call(Tensor.scalar((float) i)).single().toFloat() == i + added));
		new Thread(null, calls, "small", 256 << 10).start();
		assertThat(calls.get()).isTrue();
		// One quick call is enough, however busy the machine is.
		await().until(() -> chain.call(Tensor.scalar(0f)).size() == 1 && isQuick(chain, 4) == inline);
	}

	@Test
	void onlySmallInputsOfGraphsWithoutLoopsCountAsQuick() {
		ModelVersion model = this.runtime.load(model("edge_cases"));
		GraphFunction echo = model.function("echo_float32");
		GraphFunction loop = model.function("spin");
		assertThat(isQuick(echo, 0)).isFalse();
		for (int i = 0; i < 200; i++) {
			echo.call(Tensor.scalar(0f));
			loop.call(Tensor.scalar(0f));
		}
		await().until(() -> echo.call(Tensor.scalar(0f)).size() == 1 && isQuick(echo, 4));
		assertThat(List.of(isQuick(echo, 1 << 20), isQuick(loop, 4))).containsOnly(false);
	}

	private static boolean isQuick(GraphFunction signature, long bytes) {
		return FieldSupport.extraction()
			.fieldValue("original.policy", ExecutionPolicy.class, signature)
			.decide(bytes, false)
			.quick();
	}

}
