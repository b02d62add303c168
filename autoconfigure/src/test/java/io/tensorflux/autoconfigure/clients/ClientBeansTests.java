package io.tensorflux.autoconfigure.clients;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Configuration;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt32;

import io.tensorflux.DType;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TracedFunction;
import io.tensorflux.autoconfigure.TensorfluxAutoConfiguration;
import io.tensorflux.autoconfigure.TensorfluxReactiveAutoConfiguration;
import io.tensorflux.reactive.TfCall;
import io.tensorflux.reactive.TfClient;
import io.tensorflux.reactive.TfVersion;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;

class ClientBeansTests {

	@TempDir
	Path repository;

	private final ApplicationContextRunner runner = new ApplicationContextRunner()
		.withConfiguration(
				AutoConfigurations.of(TensorfluxAutoConfiguration.class, TensorfluxReactiveAutoConfiguration.class))
		.withUserConfiguration(Application.class);

	@Test
	void clientsAreFoundAndPickSignatureVersionAndLabel() {
		try (TfContext context = TfContext.create()) {
			for (float factor : new float[] { 10, 20, 30 }) {
				TracedFunction times = context.define("times" + factor)
					.input("x", DType.FLOAT32, -1)
					.body((tf, in) -> Map.of("y", tf.math.mul(in.get(0), tf.constant(factor))));
				context.export(this.repository.resolve("scale"), Map.of("serving_default", times, "same",
						context.define("same" + factor).input("x", DType.FLOAT32, -1).body((tf, in) -> in.get(0))));
			}
		}
		this.runner
			.withPropertyValues("tensorflux.repository.path=" + this.repository,
					"tensorflux.models.scale.labels.stable=1", "tensorflux.models.scale.labels.canary=2",
					"tensorflux.models.scale.batching.max-rows=2")
			.run(beans -> {
				Scale scale = beans.getBean(Scale.class);
				assertThat(List.of(scale.latest(1), scale.stable(1), scale.second(1)))
					.containsExactly(new Scaled(30, 3), new Scaled(10, 1), new Scaled(20, 2));
				assertThat(beans.getBean(Negate.class).of(2)).isEqualTo(-2);
				AtomicInteger calls = new AtomicInteger();
				ManagedContext.of(beans.getBean(TfContext.class)).addListener(new CallListener() {
					@Override
					public void batched(FunctionId id, int rows) {
						calls.incrementAndGet();
					}
				});
				assertThat(scale.same(List.of(1f, 2f, 3f, 4f))).containsExactly(1f, 2f, 3f, 4f);
				assertThat(calls).hasValue(2);
			});
	}

	@Test
	void aClientThatDoesNotFitFailsAtStartUp() {
		this.runner.run(beans -> assertThat(beans).getFailure()
			.rootCause()
			.hasMessageContainingAll("'scale', which is no model or function", "negate"));
		this.runner.withPropertyValues("tensorflux.models.scale.location=../testdata/models/echo_str")
			.run(beans -> assertThat(beans).getFailure().rootCause().isInstanceOf(TfException.class));
	}

	record Scaled(float y, @TfVersion long version) {
	}

	@TfClient("scale")
	interface Scale {

		Scaled latest(float x);

		@TfCall(label = "stable")
		Scaled stable(float x);

		@TfCall(version = 2)
		Scaled second(float x);

		@TfCall(signature = "same")
		List<Float> same(List<Float> x);

	}

	@TfClient("negate")
	interface Negate {

		int of(int x);

	}

	@Configuration
	@AutoConfigurationPackage
	static class Application {

		@TfFunction
		Operand<TInt32> negate(Ops tf, @TfInput(shape = {}) Operand<TInt32> x) {
			return tf.math.neg(x);
		}

	}

}
