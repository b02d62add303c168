package io.tensorflux.actuator.internal;

import java.util.List;
import java.util.Map;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;

import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfContext;
import io.tensorflux.TfQueue;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.train.Optimizer;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Every kind of function, and every signature of the test models, shows in every form.
 */
class DrawingTests {

	@AutoClose
	private static final MonitoredApplication APP = new MonitoredApplication();

	private static void assertDraws(String route) {
		APP.get(route + "format=json").is(200, "operations");
		APP.get(route + "format=dot").is(200, "digraph");
		APP.get(route + "format=svg").is(200, "</svg>");
	}

	@Test
	void everyKindOfFunctionDraws() {
		defineEveryKind(APP.context,
				APP.serve("fashion_mlp", "models/fashion_mlp").repository.model("fashion_mlp").function());
		APP.context.function("undeclared").bind(2).call(Tensor.scalar(1f));
		APP.context.function("shuffled")
			.bind(7)
			.dataset(Tensor.of(new int[] { 1, 2 }))
			.forEach(element -> assertThat(element.size()).isOne());
		assertThat(APP.context.functions()).hasSize(13)
			.allSatisfy(function -> assertDraws("functions/" + function.name() + "/graph?"));
		APP.get("functions/dataset/graph?format=dot").is(200, "BatchDataset", "\\ndataset");
	}

	@ParameterizedTest
	@ValueSource(strings = { "tf1", "tf2", "jax", "idioms", "keras2" })
	void everyKindOfSignatureDraws(String model) {
		assertThat(APP.serve(model, "graphs/" + model).repository.model(model).versions().get(0).signatureNames())
			.isNotEmpty()
			.allSatisfy(signature -> assertDraws("models/" + model + "/graph?signature=" + signature + "&"));
	}

	private static void defineEveryKind(TfContext context, GraphFunction model) {
		TfVariable<TFloat32> weight = context.variable("weight", TFloat32.class, Tensor.scalar(1f));
		Optimizer optimizer = Optimizer.adam(List.of(weight), 0.1);
		TfQueue queue = context.queue("queue", 2, TensorSpec.of("value", DType.FLOAT32));
		context.define("dataset")
			.input("end", DType.INT64)
			.body((tf, in) -> DatasetOperand.range(tf, in.get(0)).batch(tf, 2));
		TracedFunction itsInput = context.define("itsInput").input("x", DType.INT32).body((tf, in) -> in.get(0));
		context.define("shuffled")
			.input("x")
			.parameter("seed", Integer.class)
			.body((tf, in) -> DatasetOperand.slices(tf, Map.of("x", in.get(0)))
				.shuffle(tf, 10, in.value("seed", Integer.class))
				.map(tf, itsInput));
		context.define("constant").body((tf, in) -> tf.constant(1f));
		context.define("nothing").body((tf, in) -> null);
		context.define("effect").body((tf, in) -> {
			weight.assignAdd(tf, tf.constant(1f));
			return null;
		});
		context.define("undeclared")
			.input("x")
			.parameter("factor", Integer.class)
			.body((tf, in) -> tf.math.mul(in.<TFloat32>get(0),
					tf.constant(in.value("factor", Integer.class).floatValue())));
		context.define("several")
			.input("text", DType.STRING, -1)
			.body((tf, in) -> Map.of("text", in.get(0), "length", tf.strings.stringLength(in.get(0))));
		context.define("branchInLoop").input("x", DType.FLOAT32).body((tf, in) -> {
			Operand<TFloat32> x = in.get(0);
			return Control.whileLoop(tf, x, (t, v) -> t.math.greater(v, t.constant(1f)), (t, v) -> Control.cond(t,
					t.math.greater(v, x), inner -> inner.math.sqrt(v), inner -> inner.math.neg(v)));
		});
		context.define("compiled")
			.xla(true)
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> tf.math.exp(in.<TFloat32>get(0)));
		context.define("waiting").body((tf, in) -> queue.dequeueMany(tf, 2).get(0));
		context.define("withModel")
			.input("pixels", DType.FLOAT32, -1, 784)
			.body((tf, in) -> model.apply(tf, in.<TFloat32>get(0)).get(0));
		context.define("step").input("x", DType.FLOAT32).body((tf, in) -> {
			Operand<TFloat32> loss = tf.math.square(tf.math.sub(weight.read(tf), in.get(0)));
			optimizer.minimize(tf, loss);
			return loss;
		});
	}

}
