package io.tensorflux.tracing;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TFloat64;

import io.tensorflux.Autodiff;
import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfVariable;
import io.tensorflux.TraceException;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

class AutodiffTests extends EngineTest {

	private final TfVariable<TFloat64> weight = this.context.variable("weight", TFloat64.class, Tensor.scalar(3.0));

	private void assertInBothModes(Function<Ops, Object> body, double... expected) {
		this.context.removeFunction("f");
		for (Tensors result : List.of(this.context.eager(body),
				this.context.define("f").body((tf, in) -> body.apply(tf)).call())) {
			assertThat(
					result.values().stream().flatMapToDouble(value -> Arrays.stream(value.toDoubleArray())).toArray())
				.containsExactly(expected, within(1e-6));
		}
	}

	@Test
	void aVariablesGradientCoversAllItsReads() {
		TfVariable<TFloat64> table = this.context.variable("table", TFloat64.class,
				Tensor.of(new double[] { 1, 2, 3 }));
		assertInBothModes(tf -> Autodiff.gradients(tf,
				tf.math.mul(this.weight.read(tf),
						GradientRulesTests.repeat(tf, 2, tf.array(1.0, 1.0),
								(i, v) -> tf.math.mul(v, table.gather(tf, tf.array(2L, 2L))))),
				List.of(this.weight, table)), 18, 0, 0, 36);
		assertInBothModes(tf -> Autodiff.gradient(tf,
				tf.math.square(tf.dtypes.cast(this.weight.read(tf), TFloat32.class)), this.weight), 6);
	}

	@Test
	void gradientsPassThroughCallsAndTheirVariablesToSecondOrder() {
		TracedFunction power = this.context.define("power")
			.input("x")
			.body((tf, in) -> tf.math.mul(this.weight.read(tf), GradientRulesTests.repeat(tf, 2, in.get(0),
					(i, v) -> tf.math.mul(tf.math.mul(v, in.get(0)), this.weight.read(tf)))));
		assertInBothModes(tf -> {
			this.weight.assign(tf, tf.constant(3.0));
			Operand<TFloat64> x = tf.constant(2.0);
			Operand<TFloat64> y = power.apply(tf, x).get(0);
			// The gradient belongs to the value that was read, not to this one.
			this.weight.assign(tf, tf.constant(100.0));
			Operand<TFloat64> slope = Autodiff.gradient(tf, y, x);
			return List.of(y, slope, Autodiff.gradient(tf, y, this.weight), Autodiff.gradient(tf, slope, x));
		}, 216, 324, 216, 324);
	}

	@Test
	void randomNumbersAreNotDrawnAgain() {
		Function<Ops, Operand<TFloat64>> noise = tf -> tf.random.randomUniform(tf.array(4), TFloat64.class);
		TracedFunction scale = this.context.define("scale")
			.input("x")
			.body((tf, in) -> tf.math.mul(in.get(0), noise.apply(tf)));
		TracedFunction looped = this.context.define("looped")
			.input("x")
			.body((tf, in) -> GradientRulesTests.repeat(tf, 3, in.get(0),
					(i, v) -> Control.cond(tf, tf.constant(true), t -> t.math.mul(v, noise.apply(t)), t -> v)));
		BiFunction<Ops, TracedFunction, Object> difference = (tf, function) -> {
			Operand<TFloat64> x = tf.array(1.0, 1.0, 1.0, 1.0);
			Operand<TFloat64> y = function.apply(tf, x).get(0);
			return tf.math.sub(y, Autodiff.gradient(tf, y, x));
		};
		assertInBothModes(tf -> difference.apply(tf, scale), 0, 0, 0, 0);
		assertThat(this.context.define("traced")
			.body((tf, in) -> difference.apply(tf, looped))
			.call()
			.single()
			.toDoubleArray()).containsOnly(new double[] { 0 }, within(1e-12));
		assertThatThrownBy(() -> this.context.eager(tf -> difference.apply(tf, looped)))
			.hasMessageContainingAll("RandomUniform", "inside a traced function");
		assertThatThrownBy(() -> Autodiff.backward(scale)).hasMessageContaining("RandomUniform");
	}

	@Test
	void aGradientInsideALoopReachesValuesOutsideIt() {
		assertInBothModes(tf -> {
			Operand<TFloat64> x = tf.constant(2.0);
			Operand<TFloat64> square = tf.math.square(x);
			return GradientRulesTests.repeat(tf, 2, tf.constant(1.0),
					(i, v) -> Autodiff.gradient(tf, tf.math.mul(square, tf.stopGradient(v)), x));
		}, 16);
	}

	@Test
	void anUnconnectedSourceIsReportedOrZero() {
		Function<Ops, Operand<?>> cutOff = tf -> Control.cond(tf, tf.constant(true),
				t -> t.stopGradient(this.weight.read(t)), t -> t.math.floor(this.weight.read(t)));
		assertInBothModes(tf -> Autodiff.gradients(tf, cutOff.apply(tf), List.of(this.weight, tf.array(1.0, 2.0)),
				Autodiff.Unconnected.ZERO), 0, 0, 0);
		assertThatThrownBy(
				() -> this.context.define("g").body((tf, in) -> Autodiff.gradient(tf, cutOff.apply(tf), this.weight)))
			.hasMessageContainingAll("does not depend on the variable 'weight'", "ZERO");
		assertThatThrownBy(() -> this.context.eager(tf -> Autodiff.gradient(tf, cutOff.apply(tf), tf.constant(1))))
			.hasMessageContaining("int32");
	}

	@Test
	void anOpWithoutAGradientFailsByNameOnlyWhereOneIsNeeded() {
		BiFunction<Ops, Integer, Object> body = (tf, source) -> {
			List<Operand<TFloat64>> xs = List.of(tf.constant(2.0), tf.constant(1.0));
			return Autodiff.gradient(tf,
					GradientRulesTests.repeat(tf, 1, xs.get(0), (i, v) -> tf.math.add(v, tf.math.lgamma(xs.get(1)))),
					xs.get(source));
		};
		assertInBothModes(tf -> body.apply(tf, 0), 1);
		assertThatExceptionOfType(TraceException.class)
			.isThrownBy(() -> this.context.define("g").body((tf, in) -> body.apply(tf, 1)))
			.withMessageContainingAll("Lgamma", "AutodiffTests.java", "customGradient");
		TracedFunction product = this.context.define("product")
			.input("a", DType.FLOAT32, 2, 2)
			.body((tf, in) -> Autodiff.gradient(tf, tf.linalg.matMul(in.get(0), tf.constant(new float[2][2])),
					in.get(0)));
		assertThat(product.graph().operations()).filteredOn(node -> node.type().equals("MatMul")).hasSize(2);
	}

	@Test
	void aCustomGradientReplacesTheRule() {
		TracedFunction gamma = this.context.define("gamma").input("x").body((tf, in) -> {
			Operand<TFloat64> x = in.get(0);
			return Autodiff.customGradient(tf, List.of(x), tf.math.lgamma(x),
					(t, dy) -> List.of(t.math.mul(dy, t.math.digamma(x))));
		});
		assertInBothModes(tf -> {
			Operand<TFloat64> x = tf.constant(1.0);
			return Autodiff.gradient(tf, GradientRulesTests.repeat(tf, 1, x, (i, v) -> gamma.apply(tf, v).get(0)), x);
		}, -0.5772156649);
	}

	@Test
	void theBackwardFunctionTakesOutputGradients() {
		TracedFunction forward = this.context.define("forward")
			.input("x", DType.FLOAT64, -1)
			.input("n", DType.INT32)
			.body((tf, in) -> Map.of("y", tf.math.mul(tf.math.square(in.get(0)), this.weight.read(tf))));
		GraphFunction backward = Autodiff.backward(forward);
		assertThat(backward.signature())
			.hasToString("(x: float64[-1], n: int32[], grad_y: float64[-1]) -> (x: float64[-1], weight: float64[])");
		assertThat(backward.call(Tensor.of(new double[] { 1, 2 }), Tensor.scalar(0), Tensor.of(new double[] { 1, 10 }))
			.values()).containsExactly(Tensor.of(new double[] { 6, 120 }), Tensor.scalar(41.0));
	}

	@Test
	void aValueThatPassesThroughIsAnOperandOfItsOwnInBothModes() {
		TracedFunction same = this.context.define("same").input("x").body((tf, in) -> in.get(0));
		assertInBothModes(tf -> {
			Operand<TFloat64> x = tf.constant(3.0);
			Stream<Operand<TFloat64>> copies = Stream.of(Control.cond(tf, tf.constant(true), t -> x, t -> x),
					GradientRulesTests.repeat(tf, 0, x, (i, v) -> v), same.apply(tf, x).get(0));
			return copies.map(z -> Autodiff.gradient(tf, tf.math.mul(z, x), z)).toList();
		}, 3, 3, 3);
	}

	@Test
	void aGradientInsideALoopStopsAtTheLoopsValues() {
		assertInBothModes(tf -> {
			Operand<TFloat64> x = tf.constant(3.0);
			return GradientRulesTests.repeat(tf, 2, tf.math.square(x),
					(i, v) -> Autodiff.gradient(tf, tf.math.mul(v, x), x));
		}, 9);
	}

	@Test
	void aCalledFunctionMayItselfDifferentiateALoop() {
		TracedFunction slope = this.context.define("slope")
			.input("x")
			.body((tf, in) -> Autodiff.gradient(tf,
					GradientRulesTests.repeat(tf, 3, in.get(0), (i, v) -> tf.math.mul(v, in.get(0))), in.get(0)));
		assertInBothModes(tf -> {
			Operand<TFloat64> x = tf.constant(2.0);
			Operand<TFloat64> second = Autodiff.gradient(tf, slope.apply(tf, x).get(0), x);
			return List.of(second, Autodiff.gradient(tf, second, x));
		}, 48, 48);
	}

	@Test
	void aProductWithZerosHasAGradient() {
		assertInBothModes(tf -> {
			Operand<TFloat64> x = tf.constant(new double[][] { { 0, 2, 3 }, { 0, 0, 5 } });
			return Autodiff.gradient(tf, tf.prod(x, tf.constant(1)), x);
		}, 6, 0, 0, 0, 0, 0);
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void batchNormalisationMatchesFiniteDifferences(boolean training) {
		TracedFunction function = this.context.define("norm")
			.input("x")
			.input("scale")
			.input("offset")
			.body((tf, in) -> {
				Operand<TFloat32> statistics = training ? tf.constant(new float[0]) : tf.array(0.5f, 2f);
				Operand<TFloat32> y = tf.math.sin(
						tf.nn
							.<TFloat32, TFloat32>fusedBatchNorm(in.get(0), in.get(1), in.get(2), statistics, statistics,
									org.tensorflow.op.nn.FusedBatchNorm.isTraining(training))
							.y());
				return Map.of("y", tf.sum(y, tf.array(0, 1, 2, 3)), "gradient", Autodiff.gradients(tf, y, in.toList()));
			});
		Tensor[] point = { Tensor.of(new float[] { 1, 2, -1, 0.5f, 3, -2 }, 3, 1, 1, 2), vector(1, 0.5f),
				vector(0.2f, -1) };
		for (int input = 0; input < point.length; input++) {
			assertThat(function.call(point).get("gradient." + input).toDoubleArray())
				.containsExactly(GradientRulesTests.differences(function, "y", point, input, 1e-2), within(1e-3));
		}
	}

	@Test
	void xlaDifferentiatesABranchAndRefusesALoopClearly() {
		Function<BiFunction<Ops, Operand<TFloat64>, Operand<?>>, TracedFunction> slope = code -> this.context
			.define("xla" + this.context.functions().size())
			.xla(true)
			.input("x", DType.FLOAT64, 2)
			.body((tf, in) -> Autodiff.gradient(tf, code.apply(tf, in.get(0)), in.get(0)));
		assertThat(slope
			.apply((tf, x) -> Control.cond(tf, tf.math.greater(tf.sum(x, tf.constant(0)), tf.constant(0.0)),
					t -> t.math.square(t.math.square(x)), t -> x))
			.call(Tensor.of(new double[] { 1, 2 }))
			.single()
			.toDoubleArray()).containsExactly(4, 32);
		assertThatThrownBy(
				() -> slope.apply((tf, x) -> GradientRulesTests.repeat(tf, 2, x, (i, v) -> tf.math.square(v))))
			.hasMessageContaining("Turn xla off");
	}

}
