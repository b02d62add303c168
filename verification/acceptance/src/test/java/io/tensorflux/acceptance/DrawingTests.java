package io.tensorflux.acceptance;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TInt64;
import org.tensorflow.types.TString;

import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TfModel;
import io.tensorflux.TfQueue;
import io.tensorflux.TfVariable;
import io.tensorflux.train.Optimizer;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Every kind of function, and every signature of the test models, can be shown in every
 * form.
 */
class DrawingTests {

	private static final List<String> MODELS = List.of("tf1", "tf2", "jax", "idioms", "keras2");

	private static void assertDraws(Http http, String path) {
		http.get("/actuator/tensorflow/" + path + "format=json").is(200, "operations");
		http.get("/actuator/tensorflow/" + path + "format=dot").is(200, "digraph");
		http.get("/actuator/tensorflow/" + path + "format=svg").is(200, "</svg>");
	}

	@Test
	void everyKindOfFunctionDraws() {
		try (App app = new App("reactive", Kinds.class,
				"tensorflux.models.payment_risk.location=../../testdata/models/payment_risk",
				"tensorflux.models.fashion_mlp.location=../../testdata/models/fashion_mlp")) {
			TfContext context = app.bean(TfContext.class);
			context.function("undeclared").bind(2).call(Tensor.scalar(1f));
			context.function("shuffled")
				.bind(7)
				.dataset(Tensor.of(new int[] { 1, 2 }))
				.forEach(element -> assertThat(element.size()).isOne());
			assertThat(context.functions())
				.hasSize(Stream.of(Kinds.class.getDeclaredMethods())
					.filter(method -> method.isAnnotationPresent(TfFunction.class))
					.toList()
					.size())
				.allSatisfy(function -> assertDraws(app.http, "functions/" + function.name() + "/graph?"));
			app.http.get("/actuator/tensorflow/functions/dataset/graph?format=dot")
				.is(200, "BatchDataset", "\\ndataset");
		}
	}

	@Test
	void everyKindOfSignatureDraws() {
		try (App app = new App("reactive",
				MODELS.stream()
					.map(name -> "tensorflux.models." + name + ".location=../../testdata/graphs/" + name)
					.toArray(String[]::new))) {
			for (String name : MODELS) {
				assertThat(app.bean(ModelRepository.class).model(name).versions().get(0).signatureNames()).isNotEmpty()
					.allSatisfy(signature -> assertDraws(app.http,
							"models/" + name + "/graph?signature=" + signature + "&"));
			}
		}
	}

	static class Kinds {

		private final TfVariable<TFloat32> weight;

		private final Optimizer optimizer;

		private final TfQueue queue;

		private final GraphFunction model;

		private final TfContext context;

		Kinds(TfContext context, TfModel fashionMlp) {
			this.context = context;
			this.weight = context.variable("weight", TFloat32.class, Tensor.scalar(1f));
			this.optimizer = Optimizer.adam(List.of(this.weight), 0.1);
			this.queue = context.queue("queue", 2, TensorSpec.of("value", DType.FLOAT32));
			this.model = fashionMlp.function();
		}

		@TfFunction
		DatasetOperand dataset(Ops tf, @TfInput(shape = {}) Operand<TInt64> end) {
			return DatasetOperand.range(tf, end).batch(tf, 2);
		}

		@TfFunction
		DatasetOperand shuffled(Ops tf, Operand<TInt32> x, int seed) {
			return DatasetOperand.slices(tf, Map.of("x", x))
				.shuffle(tf, 10, seed)
				.map(tf, this.context.function("itsInput"));
		}

		@TfFunction
		Operand<TInt32> itsInput(Ops tf, @TfInput(shape = {}) Operand<TInt32> x) {
			return x;
		}

		@TfFunction
		Operand<TFloat32> constant(Ops tf) {
			return tf.constant(1f);
		}

		@TfFunction
		void nothing(Ops tf) {
		}

		@TfFunction
		void effect(Ops tf) {
			this.weight.assignAdd(tf, tf.constant(1f));
		}

		@TfFunction
		Operand<TFloat32> undeclared(Ops tf, Operand<TFloat32> x, int factor) {
			return tf.math.mul(x, tf.constant((float) factor));
		}

		@TfFunction
		Map<String, Operand<?>> several(Ops tf, @TfInput(shape = -1) Operand<TString> text) {
			return Map.of("text", text, "length", tf.strings.stringLength(text));
		}

		@TfFunction
		Operand<TFloat32> branchInLoop(Ops tf, @TfInput(shape = {}) Operand<TFloat32> x) {
			return Control.whileLoop(tf, x, (t, v) -> t.math.greater(v, t.constant(1f)), (t, v) -> Control.cond(t,
					t.math.greater(v, x), inner -> inner.math.sqrt(v), inner -> inner.math.neg(v)));
		}

		@TfFunction(xla = true)
		Operand<TFloat32> compiled(Ops tf, @TfInput(shape = -1) Operand<TFloat32> x) {
			return tf.math.exp(x);
		}

		@TfFunction
		Operand<?> waiting(Ops tf) {
			return this.queue.dequeueMany(tf, 2).get(0);
		}

		@TfFunction
		Operand<?> withModel(Ops tf, @TfInput(shape = { -1, 784 }) Operand<TFloat32> pixels) {
			return this.model.apply(tf, pixels).get(0);
		}

		@TfFunction
		Operand<TFloat32> step(Ops tf, @TfInput(shape = {}) Operand<TFloat32> x) {
			Operand<TFloat32> loss = tf.math.square(tf.math.sub(this.weight.read(tf), x));
			this.optimizer.minimize(tf, loss);
			return loss;
		}

	}

}
