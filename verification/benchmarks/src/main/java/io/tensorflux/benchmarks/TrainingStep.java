package io.tensorflux.benchmarks;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.LongStream;

import org.openjdk.jmh.util.ListStatistics;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt64;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Initializer;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.train.Losses;
import io.tensorflux.train.Optimizer;

/**
 * One Adam step of a 784-256-10 network, beside the same {@code tf.function} in
 * verification/benchmarks/training_step.py.
 */
final class TrainingStep {

	private static final long WARM_NANOS = 3_000_000_000L;

	private static final int SAMPLES = 1000;

	private TrainingStep() {
	}

	static void run() throws IOException, InterruptedException {
		try (TfContext context = TfContext.create()) {
			for (int batch : new int[] { 32, 256 }) {
				ListStatistics ours = new ListStatistics();
				ListStatistics theirs = new ListStatistics();
				for (int round = 0; round < Benchmarks.ROUNDS; round++) {
					context.reset();
					ours.addValue(medianMicros(define(context), batch));
					theirs.addValue(python(batch));
				}
				Figures.report("training step, batch " + batch, ours.getPercentile(50), "Python tf.function",
						theirs.getPercentile(50), 1.2);
			}
		}
	}

	private static GraphFunction define(TfContext context) {
		TfVariable<TFloat32> w1 = context.variable("w1", TFloat32.class, Initializer.glorotUniform(1, 784, 256));
		TfVariable<TFloat32> b1 = context.variable("b1", TFloat32.class, Initializer.zeros(256));
		TfVariable<TFloat32> w2 = context.variable("w2", TFloat32.class, Initializer.glorotUniform(2, 256, 10));
		TfVariable<TFloat32> b2 = context.variable("b2", TFloat32.class, Initializer.zeros(10));
		Optimizer adam = Optimizer.adam(context.variables(), 1e-5);
		return context.define("step").input("x", DType.FLOAT32, -1, 784).input("y", DType.INT64, -1).body((tf, in) -> {
			Operand<TFloat32> hidden = tf.nn.relu(tf.nn.biasAdd(tf.linalg.matMul(in.get(0), w1.read(tf)), b1.read(tf)));
			Operand<TFloat32> loss = Losses.sparseSoftmaxCrossEntropy(tf, in.<TInt64>get(1),
					tf.nn.biasAdd(tf.linalg.matMul(hidden, w2.read(tf)), b2.read(tf)));
			adam.minimize(tf, loss);
			return loss;
		});
	}

	private static double medianMicros(GraphFunction step, int batch) {
		Tensor x = Tensor.of(Floats.random(batch * 784), batch, 784);
		Tensor y = Tensor.of(LongStream.range(0, batch).map(row -> row % 10).toArray());
		ListStatistics micros = new ListStatistics();
		long begin = System.nanoTime();
		while (micros.getN() < SAMPLES) {
			long start = System.nanoTime();
			step.call(x, y).single().toFloat();
			if (start - begin > WARM_NANOS) {
				micros.addValue((System.nanoTime() - start) / 1e3);
			}
		}
		return micros.getPercentile(50);
	}

	private static double python(int batch) throws IOException, InterruptedException {
		Process process = new ProcessBuilder(Scratch.python(), "verification/benchmarks/training_step.py",
				Integer.toString(batch))
			.redirectErrorStream(true)
			.start();
		List<String> lines = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).lines()
			.toList();
		if (process.waitFor() != 0) {
			throw new IllegalStateException("Set PYTHON to an interpreter that has TensorFlow. It printed: " + lines);
		}
		return Double.parseDouble(lines.get(lines.size() - 1));
	}

}
