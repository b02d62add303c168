package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;

import io.tensorflux.DType;
import io.tensorflux.Initializer;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;
import io.tensorflux.TrainableModel;
import io.tensorflux.train.Embedding;
import io.tensorflux.train.Optimizer;

/**
 * One SGD step on all weights of a SavedModel, beside the same {@code tf.function} in
 * verification/benchmarks/fine_tuning.py. The two processes take turns. Also a step on a
 * large embedding, beside the same step on a small one.
 */
final class FineTuningStep {

	private FineTuningStep() {
	}

	static void run() throws Exception {
		compare("fashion_mlp", Path.of("testdata/models/fashion_mlp/1"), 32, 200);
		compare("mobilenet_v2", Scratch.mobilenet(), 4, 2);
		try (TfContext context = TfContext.create()) {
			double[] micros = Turns.medians(10, 21,
					List.of(embeddingSteps(context, 1_000_000), embeddingSteps(context, 1000)));
			Figures.report("step on 1,000,000 rows", micros[0], "1,000 rows", micros[1], 0.8);
		}
	}

	private static void compare(String name, Path folder, int batch, int stepsInTurn) throws Exception {
		Process python = new ProcessBuilder(Scratch.python(), "verification/benchmarks/fine_tuning.py",
				folder.toString(), Integer.toString(batch))
			.redirectError(ProcessBuilder.Redirect.DISCARD)
			.start();
		try (TfContext context = TfContext.create()) {
			TrainableModel model = context.loadTrainable(folder);
			Optimizer sgd = Optimizer.sgd(model.variables(), 1e-4);
			TensorSpec input = model.function().signature().inputs().get(0);
			TracedFunction step = context.define("step").input(input).body((tf, in) -> {
				Operand<TFloat32> loss = tf.nn.l2Loss(model.function().apply(tf, in.get(0)).<TFloat32>get(0));
				sgd.minimize(tf, loss);
				return loss;
			});
			long[] shape = input.shape().asArray();
			shape[0] = batch;
			Tensor x = Initializer.uniform(1, 0, 1, shape).create(DType.FLOAT32);
			double[] micros = Turns.medians(6, 11,
					List.of(() -> meanMicros(stepsInTurn, () -> step.call(x)), () -> Side.ask(python, stepsInTurn)));
			Figures.report("fine-tuning " + name, micros[0], "Python tf.function", micros[1], 1);
		}
		finally {
			python.destroy();
		}
	}

	private static Callable<Double> embeddingSteps(TfContext context, int rows) {
		Embedding table = new Embedding(context, "table " + rows, rows, 16);
		Optimizer sgd = Optimizer.sgd(table.variables(), 1e-4);
		TracedFunction step = context.define("step " + rows).input("ids", DType.INT32, -1).body((tf, in) -> {
			Operand<TFloat32> loss = tf.nn.l2Loss(table.apply(tf, in.<TInt32>get(0)));
			sgd.minimize(tf, loss);
			return loss;
		});
		Tensor ids = Tensor.of(new Random(1).ints(256, 0, rows).toArray());
		return () -> meanMicros(200, () -> step.call(ids));
	}

	static double meanMicros(int steps, Runnable step) {
		return Turns.micros(() -> IntStream.range(0, steps).forEach(i -> step.run())) / steps;
	}

}
