package io.tensorflux.autoconfigure;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.family.TNumber;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TfOperands;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;

class FunctionBeansTests {

	private final ApplicationContextRunner runner = new ApplicationContextRunner()
		.withConfiguration(AutoConfigurations.of(TensorfluxAutoConfiguration.class));

	@Test
	void aConfigurationClassInjectsAndCallsItsOwnFunctions() {
		this.runner.withUserConfiguration(Pricing.class).run(beans -> {
			assertThat(beans.getBean("sample", Tensor.class).toFloatArray()).containsExactly(9, 18);
			assertThat(beans.getBean("split", GraphFunction.class).signature())
				.hasToString("(value: int8[-1]) -> (low: int8[], high: int8[])");
			assertThat(beans.getBean("power", TracedFunction.class).bind(3).call(Tensor.scalar(2f)).single().toFloat())
				.isEqualTo(8);
		});
	}

	@Test
	void aCallOnTheBeanRunsTheCompiledTraceInAnEagerScopeAndIsInlinedInATrace() {
		this.runner.withUserConfiguration(Pricing.class).run(beans -> {
			Pricing pricing = beans.getBean(Pricing.class);
			TfContext context = beans.getBean(TfContext.class);
			for (int round = 0; round < 3; round++) {
				assertThat(context.eager(tf -> pricing.power(tf, 2, tf.constant(3f))).single().toFloat()).isEqualTo(9);
			}
			assertThat(pricing.runs()).isOne();
			assertThat(context
				.eager(tf -> pricing.split(tf, TfOperands.constant(tf, Tensor.of(new int[] { 4, -2 }).cast(DType.INT8)))
					.low())
				.single()
				.toInt()).isEqualTo(-2);
			GraphFunction outer = context.define("outer")
				.input("x", DType.FLOAT32)
				.body((tf, in) -> pricing.power(tf, 2, in.get(0)));
			assertThat(outer.graph().operations()).extracting(GraphNode::type)
				.containsExactly("Placeholder", "Mul", "Identity");
			context.reset();
			assertThat(context.eager(tf -> pricing.power(tf, 2, tf.constant(4f))).single().toFloat()).isEqualTo(16);
		});
	}

	@Test
	void onePropertyRunsEverythingOpByOp() {
		this.runner.withUserConfiguration(Pricing.class)
			.withPropertyValues("tensorflux.functions.run-eagerly=true")
			.run(beans -> {
				Pricing pricing = beans.getBean(Pricing.class);
				assertThat(beans.getBean("power", TracedFunction.class).bind(2).call(Tensor.scalar(3f)))
					.isEqualTo(beans.getBean(TfContext.class).eager(tf -> pricing.power(tf, 2, tf.constant(3f))));
				assertThat(pricing.runs()).isEqualTo(2);
			});
	}

	@Test
	void mistakesFailAtStartUp() {
		assertRefused(this.runner.withBean(Broken.class), "cannot be traced", "FunctionBeansTests.java", "MatMul");
		assertRefused(this.runner.withUserConfiguration(Pricing.class).withBean(Twin.class),
				"is named 'discount', and so is", "Twin.other", "Pricing.discount");
		assertRefused(this.runner.withBean(Unproxyable.class), "Unproxyable.hidden", "cannot be proxied",
				"Remove private");
		assertRefused(this.runner.withUserConfiguration(Disguised.class), "Twin.other",
				"Make the @Bean method return Twin");
	}

	@Test
	void missingParameterNamesAreExplained(@TempDir Path folder) throws Exception {
		Path source = Files.writeString(folder.resolve("Nameless.java"),
				"public class Nameless { @io.tensorflux.TfFunction public void f(org.tensorflow.op.Ops tf, org.tensorflow.Operand<?> x) {} }");
		assertThat(javax.tools.ToolProvider.getSystemJavaCompiler()
			.run(null, null, null, "-proc:none", "-cp", System.getProperty("java.class.path"), source.toString()))
			.isZero();
		try (URLClassLoader loader = new URLClassLoader(new URL[] { folder.toUri().toURL() })) {
			assertRefused(this.runner.withBean(loader.loadClass("Nameless")), "Nameless.f", "-parameters");
		}
	}

	private static void assertRefused(ApplicationContextRunner runner, String... mentions) {
		runner.run(beans -> assertThat(new TfFailureAnalyzer().analyze(beans.getStartupFailure()).getCause())
			.hasMessageContainingAll(mentions));
	}

	record Range(Operand<?> low, Operand<?> high) {
	}

	@Configuration
	static class Pricing {

		private final GraphFunction discount;

		private int runs;

		Pricing(GraphFunction discount) {
			this.discount = discount;
		}

		@Bean
		Tensor sample() {
			return this.discount.call(Tensor.of(new float[] { 10, 20 }), Tensor.scalar(0.1f)).single();
		}

		@TfFunction
		public Operand<TFloat32> discount(Ops tf, Operand<TFloat32> price, Operand<TFloat32> rate) {
			return tf.math.mul(price, tf.math.sub(tf.constant(1f), rate));
		}

		@TfFunction
		Range split(Ops tf, @TfInput(name = "value", type = DType.INT8, shape = -1) Operand<TNumber> x) {
			return new Range(tf.min(x, tf.constant(0)), tf.max(x, tf.constant(0)));
		}

		@TfFunction
		Operand<TFloat32> power(Ops tf, int exponent, Operand<TFloat32> x) {
			this.runs += (exponent == 2) ? 1 : 0;
			return (exponent == 1) ? x : tf.math.mul(x, power(tf, exponent - 1, x));
		}

		int runs() {
			return this.runs;
		}

	}

	static class Broken {

		@TfFunction
		Operand<TFloat32> square(Ops tf, @TfInput(shape = { 2, 3 }) Operand<TFloat32> x) {
			return tf.linalg.matMul(x, x);
		}

	}

	static class Twin {

		@TfFunction("discount")
		void other(Ops tf) {
		}

	}

	static class Unproxyable {

		@TfFunction
		private void hidden(Ops tf) {
		}

	}

	@Configuration
	static class Disguised {

		@Bean
		Object twin() {
			return new Twin();
		}

	}

}
