package io.tensorflux.benchmarks;

import java.util.List;
import java.util.stream.LongStream;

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

	private static final int STEPS_IN_A_TURN = 50;

	private TrainingStep() {
	}

	static void run() throws Exception {
		Process python = new ProcessBuilder(Scratch.python(), "verification/benchmarks/training_step.py",
				Integer.toString(STEPS_IN_A_TURN))
			.redirectError(ProcessBuilder.Redirect.DISCARD)
			.start();
		try (TfContext context = TfContext.create()) {
			GraphFunction step = define(context);
			for (int batch : new int[] { 32, 256 }) {
				Tensor x = Tensor.of(Floats.random(batch * 784), batch, 784);
				Tensor y = Tensor.of(LongStream.range(0, batch).map(row -> row % 10).toArray());
				double[] micros = Turns.medians(20, 21, List.of(
						() -> FineTuningStep.meanMicros(STEPS_IN_A_TURN, () -> step.call(x, y).single().toFloat()),
						() -> Side.ask(python, batch)));
				Figures.report("training step, batch " + batch, micros[0], "Python tf.function", micros[1], 1.2);
			}
		}
		finally {
			python.destroy();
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

}
