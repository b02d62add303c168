package io.tensorflux.train;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TFloat64;
import tools.jackson.databind.JsonNode;

import io.tensorflux.Autodiff;
import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Initializer;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.TrainableModel;
import io.tensorflux.internal.function.DefaultTracedFunction;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.tracing.EngineTest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

class FineTuningTests extends EngineTest {

	private static Path tuning(String name) {
		return DATA.resolve("tuning").resolve(name);
	}

	private static TracedFunction step(TfContext context, GraphFunction model, Optimizer optimizer) {
		return context.define("step" + context.functions().size()).input("x").input("y").body((tf, in) -> {
			Operand<TFloat32> loss = Losses.meanSquaredError(tf, in.get("y"), model.apply(tf, in.get("x")).get(0));
			optimizer.minimize(tf, loss);
			return loss;
		});
	}

	@ParameterizedTest
	@ValueSource(strings = { "dense", "convolutional", "volumes", "embedding", "lstm", "attention", "grouped" })
	void fiveStepsEndOnPythonsWeights(String name) {
		JsonNode python = json("tuning/" + name + "/steps.json");
		for (TfContext context : List.of(this.context, open(TfContext.builder().runEagerly(true)))) {
			TrainableModel model = context.loadTrainable(tuning(name));
			Tensor x = Tensor
				.of(floats(python.get("x")), python.get("shape").valueStream().mapToLong(JsonNode::asLong).toArray())
				.cast(model.function().signature().inputs().get(0).type());
			TracedFunction step = step(context, model.function(),
					Optimizer.sgd(model.variables(), python.get("rate").asDouble()));
			for (int i = 0; i < 5; i++) {
				step.call(x, Tensor.of(floats(python.get("y")), -1, 2));
			}
			assertThat(model.variables()).hasSize(python.get("weights").size());
			for (int i = 0; i < model.variables().size(); i++) {
				TfVariable<?> ours = model.variables().get(i);
				JsonNode theirs = python.get("weights").get(i);
				assertThat(ours.name() + ":0").isEqualTo(theirs.get("name").asString());
				assertThat(ours.isTrainable()).as(ours.name()).isEqualTo(theirs.get("trainable").asBoolean());
				assertThat(ours.value().toFloatArray()).as(ours.name())
					.containsExactly(floats(theirs.get("after")), within(1e-4f));
			}
		}
	}

	@Test
	void aCopyIsPrivateAndSomeOfItsVariablesCanBeTrained(@TempDir Path folder) {
		GraphFunction served = this.context.load(tuning("dense")).function();
		TrainableModel copy = this.context.loadTrainable(tuning("dense"));
		TrainableModel other = this.context.loadTrainable(tuning("dense"));
		Tensor x = Tensor.of(new float[] { 1, 2, 3, 4 }, 1, 4);
		Tensors before = served.call(x);
		step(this.context, copy.function(), Optimizer.adam(List.of(copy.variable("head/kernel:0")), 0.1)).call(x,
				Tensor.of(new float[] { 5, 5 }, 1, 2));
		Tensors trained = copy.function().call(x);

		assertThat(trained).isNotEqualTo(other.function().call(x));
		assertThat(served.call(x).single().toFloatArray()).containsExactly(before.single().toFloatArray(),
				within(1e-6f));
		assertThat(other.function().call(x).single().toFloatArray()).containsExactly(before.single().toFloatArray(),
				within(1e-6f));
		assertThat(copy.variable("hidden/kernel").value()).isEqualTo(other.variable("hidden/kernel").value());

		Checkpoints.of(folder.resolve("all"), this.context).save();
		Checkpoints.of(folder.resolve("one"), copy.variables()).save();
		Checkpoints.of(folder.resolve("one"), other.variables()).restore();
		assertThat(other.function().call(x)).isEqualTo(trained);
		Checkpoints.of(folder.resolve("all"), this.context).restore();
		assertThat(other.function().call(x)).isNotEqualTo(trained);
		assertThat(copy.function().call(x)).isEqualTo(trained);

		TrainableModel again = this.context
			.loadTrainable(this.context.export(folder.resolve("model"), copy.function()));
		assertThat(again.variables()).extracting(TfVariable::name, TfVariable::isTrainable)
			.containsExactlyInAnyOrderElementsOf(
					copy.variables().stream().map(variable -> tuple(variable.name(), variable.isTrainable())).toList());
		assertThat(again.function().call(x)).isEqualTo(trained);
	}

	@Test
	void aResetRestoresTheFirstValuesAndClosingFreesThem() {
		TrainableModel copy = this.context.loadTrainable(tuning("tf1"));
		assertThat(copy.variables()).extracting(TfVariable::name, TfVariable::isTrainable)
			.containsExactly(tuple("old", true), tuple("new", false));
		Tensor x = Tensor.of(new float[] { 1, 1 }, 1, 2);
		copy.variable("old").assign(vector(5, 5));
		assertThat(copy.function("looped").call(x).single().toFloatArray()).containsExactly(10, 10);
		this.context.reset();
		assertThat(copy.function().call(x).single().toFloatArray()).containsExactly(3, 4);
		TfVariable<?> old = copy.variable("old");
		copy.close();
		assertThat(this.context.variables()).isEmpty();
		assertThatExceptionOfType(ClosedException.class).isThrownBy(old::value);
	}

	@Test
	void aStepOnAnEmbeddingNeitherReadsNorBuildsTheWholeTable() {
		TrainableModel model = this.context.loadTrainable(tuning("embedding"));
		TracedFunction step = step(this.context, model.function(),
				Optimizer.adam(List.of(model.variable("words/embeddings")), 0.1)
					.withSparseUpdates()
					.withGlobalClipNorm(1));
		step.call(Tensor.of(new int[] { 1, 1, 2, 3 }, 1, 4), Tensor.zeros(DType.FLOAT32, 1, 2));
		GraphBody needed = DefaultTracedFunction.of(step).compiled().program().main().pruned();
		assertThat(needed.nodes()).filteredOn(node -> GraphBody.shape(node, 0).equals(Shape.of(9, 4))).isEmpty();
	}

	@ParameterizedTest
	@ValueSource(strings = { "sgd", "momentum", "adam", "adamW" })
	void sparseUpdatesEqualDenseOnesOnTheRowsThatEachStepTouches(String kind) {
		List<Tensor> results = Stream.of(false, true).map(sparse -> {
			TfVariable<TFloat32> table = this.context.variable("table " + sparse, TFloat32.class,
					Initializer.uniform(1, -1, 1, 4, 2));
			List<TfVariable<TFloat32>> all = List.of(table);
			Optimizer optimizer = (switch (kind) {
				case "sgd" -> Optimizer.sgd(all, 0.1);
				case "momentum" -> Optimizer.momentum(all, 0.1, 0.9);
				case "adam" -> Optimizer.adam(all, 0.1);
				default -> Optimizer.adamW(all, 0.1, 0.5);
			}).withClipValue(1.5).withSparseUpdates();
			for (int i = 0; i < 3; i++) {
				this.context.eager(tf -> {
					Operand<TFloat32> loss = tf.math.add(tf.nn.l2Loss(table.gather(tf, tf.array(0, 2, 0))),
							tf.nn.l2Loss(table.gather(tf, tf.array(2L))));
					Operand<TFloat32> gradient = Autodiff.gradient(tf, loss, table);
					optimizer.apply(tf, List.of(sparse ? gradient : tf.identity(gradient)));
					return null;
				});
			}
			return table.value();
		}).toList();
		Tensor first = Initializer.uniform(1, -1, 1, 4, 2).create(DType.FLOAT32);
		for (int row : new int[] { 0, 2 }) {
			assertThat(results.get(1).row(row).toFloatArray())
				.containsExactly(results.get(0).row(row).toFloatArray(), within(1e-5f))
				.isNotEqualTo(first.row(row).toFloatArray());
			assertThat(results.get(1).row(row + 1)).isEqualTo(first.row(row + 1));
		}
	}

	@Test
	void adamWShrinksTheWeightAndAScheduleScalesTheRate() {
		TfVariable<TFloat64> weight = this.context.variable("w", TFloat64.class, Tensor.scalar(2.0));
		Optimizer optimizer = Optimizer.adamW(List.of(weight), 0.1, 0.5)
			.withSchedule(Schedule.exponentialDecay(1, 0.5));
		TracedFunction step = this.context.define("step").body((tf, in) -> {
			optimizer.minimize(tf, tf.math.square(weight.read(tf)));
			return null;
		});
		double expected = 2;
		double mean = 0;
		double square = 0;
		for (int i = 1; i <= 3; i++) {
			double rate = 0.1 * Math.pow(0.5, i - 1);
			mean = 0.9 * mean + 0.1 * 2 * expected;
			square = 0.999 * square + 0.001 * 4 * expected * expected;
			expected -= rate * 0.5 * expected + rate * Math.sqrt(1 - Math.pow(0.999, i)) / (1 - Math.pow(0.9, i)) * mean
					/ (Math.sqrt(square) + 1e-7);
			step.call();
			assertThat(weight.value().toDouble()).isCloseTo(expected, within(1e-12));
		}
	}

	@Test
	void schedulesFollowTheirFormulas() {
		Function<Schedule, double[]> factors = schedule -> this.context
			.eager(tf -> schedule.factor(tf, tf.array(0, 1, 2, 4, 6, 9)))
			.single()
			.toDoubleArray();
		assertThat(factors.apply(Schedule.stepDecay(4, 0.1))).containsExactly(new double[] { 1, 1, 1, 0.1, 0.1, 0.01 },
				within(1e-12));
		assertThat(factors.apply(Schedule.cosineDecay(4).afterWarmUp(2)))
			.containsExactly(new double[] { 0, 0.5, 1, 0.5, 0, 0 }, within(1e-12));
		assertThat(factors.apply(Schedule.constant().afterWarmUp(4))).containsExactly(0, 0.25, 0.5, 1, 1, 1);
	}

}
