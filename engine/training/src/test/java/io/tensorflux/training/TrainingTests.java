package io.tensorflux.training;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TInt32;
import tools.jackson.databind.JsonNode;

import io.tensorflux.Autodiff;
import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfOperands;
import io.tensorflux.TfVariable;
import io.tensorflux.tracing.EngineTest;
import io.tensorflux.train.Losses;
import io.tensorflux.train.Optimizer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

class TrainingTests extends EngineTest {

	private static final JsonNode PYTHON = json("reference/training.json");

	private static Tensor wave(int seed, long... shape) {
		return Tensor.of(IntStream.range(0, (int) Shape.of(shape).size())
			.mapToDouble(i -> 0.5 * Math.sin(seed + 0.37 * i * i))
			.toArray(), shape);
	}

	private static Operand<TFloat64> wave(Ops tf, int seed, long... shape) {
		return TfOperands.constant(tf, wave(seed, shape));
	}

	private static Operand<TFloat64> loss(String kind, Ops tf, List<TfVariable<TFloat64>> variables) {
		IntFunction<Operand<TFloat64>> w = index -> variables.get(index).read(tf);
		Operand<TInt32> classes = tf.array(0, 1, 2, 1);
		return switch (kind) {
			case "dense" -> Losses.sparseSoftmaxCrossEntropy(tf, classes, tf.linalg.matMul(
					tf.nn.relu(tf.math.add(tf.linalg.matMul(wave(tf, 10, 4, 5), w.apply(0)), w.apply(1))), w.apply(2)));
			case "convolutional" -> {
				Operand<TFloat64> maps = tf.nn.relu(tf.nn.biasAdd(
						tf.nn.conv2d(wave(tf, 10, 4, 6, 6, 1), w.apply(0), List.of(1L, 1L, 1L, 1L), "SAME"),
						w.apply(1)));
				Operand<TFloat64> pooled = tf.nn.maxPool(maps, tf.array(1, 2, 2, 1), tf.array(1, 2, 2, 1), "VALID");
				yield Losses.softmaxCrossEntropy(tf,
						tf.oneHot(classes, tf.constant(3), tf.constant(1.0), tf.constant(0.0)),
						tf.linalg.matMul(tf.reshape(pooled, tf.array(-1, 18)), w.apply(2)));
			}
			case "embedding" -> Losses.sigmoidCrossEntropy(tf, tf.constant(new double[][] { { 1 }, { 0 } }),
					tf.linalg.matMul(tf.math.mean(
							variables.get(0).gather(tf, tf.constant(new long[][] { { 0, 1, 1 }, { 2, 6, 0 } })),
							tf.constant(1L)), w.apply(1)));
			case "recurrent" ->
				Losses.meanSquaredError(tf, wave(tf, 11, 2, 4),
						Control
							.whileLoop(tf, List.of(tf.constant(0), tf.constant(new double[2][4])),
									(t, v) -> t.math.less(v.get(0), t.constant(
											5)),
									(t, v) -> List.of(t.math.add(v.get(0), t.constant(1)),
											t.math.tanh(t.math.add(
													t.linalg.matMul(t.gather(wave(t, 10, 5, 2, 3), v.<TInt32>get(0),
															t.constant(0)), w.apply(0)),
													t.linalg.matMul(v.get(1), w.apply(1))))))
							.get(1));
			default -> attention(tf, w);
		};
	}

	private static Operand<TFloat64> attention(Ops tf, IntFunction<Operand<TFloat64>> w) {
		Operand<TFloat64> x = wave(tf, 10, 2, 3, 4);
		IntFunction<Operand<TFloat64>> project = index -> tf.linalg.einsum(List.of(x, w.apply(index)), "bti,ij->btj");
		UnaryOperator<Operand<TFloat64>> mean = values -> tf.math.mean(values, tf.constant(-1),
				org.tensorflow.op.math.Mean.keepDims(true));
		Operand<TFloat64> scores = tf.train.batchMatMul(project.apply(0), project.apply(1), TFloat64.class,
				org.tensorflow.op.train.BatchMatMul.adjY(true));
		Operand<TFloat64> mixed = tf.math.add(x, tf.train
			.batchMatMul(tf.nn.softmax(tf.math.div(scores, tf.constant(2.0))), project.apply(2), TFloat64.class));
		Operand<TFloat64> centred = tf.math.sub(mixed, mean.apply(mixed));
		return Losses.meanSquaredError(tf, wave(tf, 11, 2, 3, 4), tf.math.mul(centred,
				tf.math.rsqrt(tf.math.add(mean.apply(tf.math.square(centred)), tf.constant(1e-5)))));
	}

	@ParameterizedTest
	@ValueSource(strings = { "dense", "convolutional", "embedding", "recurrent", "attention" })
	void gradientsEqualPythonsAndTheLossFalls(String kind) {
		JsonNode expected = PYTHON.get(kind);
		List<TfVariable<TFloat64>> variables = IntStream.range(0, expected.get("shapes").size())
			.mapToObj(i -> this.context.variable("w" + i, TFloat64.class,
					wave(i, expected.get("shapes").get(i).valueStream().mapToLong(JsonNode::longValue).toArray())))
			.toList();
		Tensors gradients = this.context.define("gradients")
			.body((tf, in) -> Autodiff.gradients(tf, loss(kind, tf, variables), variables))
			.call();
		for (int i = 0; i < variables.size(); i++) {
			assertThat(gradients.get(i).toDoubleArray()).containsExactly(
					expected.get("gradients").get(i).valueStream().mapToDouble(JsonNode::doubleValue).toArray(),
					within(1e-9));
		}
		Optimizer adam = Optimizer.adam(variables, 0.05);
		GraphFunction step = this.context.define("step").body((tf, in) -> {
			Operand<TFloat64> loss = loss(kind, tf, variables);
			adam.minimize(tf, loss);
			return loss;
		});
		double[] losses = DoubleStream.generate(() -> step.call().single().toDouble()).limit(100).toArray();
		assertThat(losses[0]).isCloseTo(expected.get("loss").doubleValue(), within(1e-9));
		assertThat(losses[99]).isLessThan(0.75 * losses[0]);
	}

	@Test
	void aVariableThatJoinsAdamLaterTakesAFirstStepOfItsOwn() {
		TfVariable<TFloat32> early = this.context.variable("b", TFloat32.class, Tensor.scalar(0f));
		TfVariable<TFloat32> late = this.context.variable("a", TFloat32.class, Tensor.scalar(0f));
		for (List<TfVariable<TFloat32>> trained : List.of(List.of(early), List.of(early), List.of(early, late))) {
			Optimizer adam = Optimizer.adam(trained, 0.1);
			this.context.eager(tf -> {
				adam.apply(tf, Collections.nCopies(trained.size(), tf.constant(3f)));
				return null;
			});
		}
		// Under a constant gradient, each step of Adam is the learning rate.
		assertThat(new float[] { early.value().toFloat(), late.value().toFloat() })
			.containsExactly(new float[] { -0.3f, -0.1f }, within(1e-5f));
	}

	@ParameterizedTest
	@ValueSource(strings = { "sgd", "momentum", "adam", "clip_value", "clip_norm" })
	void optimisersStepAsKerasDoes(String kind) {
		List<TfVariable<TFloat32>> variables = List.of(this.context.variable("a", TFloat32.class, vector(1, -2)),
				this.context.variable("b", TFloat32.class, vector(0.5f)));
		this.context.variable("frozen", TFloat32.class, vector(1), false);
		Optimizer sgd = Optimizer.sgd(this.context.variables(), 0.01);
		Optimizer optimizer = Map
			.of("sgd", sgd, "momentum", Optimizer.momentum(variables, 0.01, 0.9), "adam",
					Optimizer.adam(variables, 0.1), "clip_value", sgd.withClipValue(2), "clip_norm",
					sgd.withGlobalClipNorm(2))
			.get(kind);
		Function<Ops, Operand<TFloat32>> all = tf -> tf
			.concat(variables.stream().map(variable -> variable.read(tf)).toList(), tf.constant(0));
		Function<Ops, Object> step = tf -> {
			optimizer.minimize(tf, tf.math.pow(all.apply(tf), tf.constant(4f)));
			return null;
		};
		GraphFunction traced = this.context.define("step").body((tf, in) -> step.apply(tf));
		traced.call();
		this.context.eager(step);
		traced.call();
		assertThat(this.context.eager(all).single().toFloatArray()).containsExactly(floats(PYTHON.get(kind)),
				within(1e-5f));
	}

	@Test
	void aLossRefusesLabelsThatWouldBroadcast() {
		GraphFunction loss = this.context.define("loss")
			.input("labels", DType.FLOAT32, -1)
			.input("guess", DType.FLOAT32, -1)
			.body((tf, in) -> Losses.meanSquaredError(tf, in.get(0), in.get(1)));
		assertThat(loss.call(vector(1, 2), vector(2, 5)).single().toFloat()).isEqualTo(5);
		assertThatThrownBy(() -> loss.call(vector(1), vector(2, 5))).hasMessageContaining("TrainingTests.java");
		assertThatThrownBy(() -> this.context
			.eager(tf -> Losses.meanSquaredError(tf, tf.constant(new float[2]), tf.constant(new float[2][1]))))
			.hasMessageContaining("[2] for predictions of shape [2, 1]");
	}

	@Test
	void aZeroRowUnderANormLeavesTheWeightsFinite() {
		TfVariable<TFloat32> weights = this.context.variable("weights", TFloat32.class, vector(3, 4));
		Optimizer sgd = Optimizer.sgd(List.of(weights), 1);
		this.context.define("step").input("x").body((tf, in) -> {
			Operand<TFloat32> x = tf.math.mul(in.get(0), weights.read(tf));
			Operand<TFloat32> norm = tf.expandDims(tf.math.sqrt(tf.sum(tf.math.square(x), tf.constant(1))),
					tf.constant(1));
			sgd.minimize(tf, tf.sum(tf.math.div(x, tf.math.maximum(norm, tf.constant(1e-7f))), tf.array(0, 1)));
			return null;
		}).call(Tensor.of(new float[][] { { 0, 0 }, { 1, 1 } }));
		// The slope of (a + b) / |w| by a is 1 / 5 - 7 a / 125.
		assertThat(weights.value().toFloatArray()).containsExactly(new float[] { 3 - 0.032f, 4 + 0.024f },
				within(1e-5f));
	}

}
