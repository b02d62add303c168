package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;

import io.tensorflux.Backend;
import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.LoopOptions;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;

/** Loops that run on TensorFlow, with us and TF Java taking turns in one JVM. */
final class Loops {

	private static final int CORES = Runtime.getRuntime().availableProcessors();

	private static final int WIDTH = 64;

	private Loops() {
	}

	static void run() throws Exception {

		try (Scratch scratch = new Scratch();
				TfContext context = TfContext.builder()
					.session(SessionOptions.defaults().withBackend(Backend.TENSORFLOW))
					.build()) {
			Path recurrent = Path.of("testdata/loops/recurrent/1");
			compare("SimpleRNN", context.load(recurrent).function(), recurrent, 32,
					count -> ModelInput.random(count, 100, 16));
			Path pictures = Path.of("testdata/loops/pictures/1");
			compare("map_fn", context.load(pictures).function(), pictures, 8,
					count -> ModelInput.random(count, 224, 224, 3));
			for (int loops = 1; loops <= 2; loops++) {
				TracedFunction traced = traced(context, loops);
				compare((loops == 1) ? "traced loop" : "two loops", traced,
						context.export(scratch.folder.resolve(traced.name()), traced), 32,
						count -> ModelInput.random(count, WIDTH));
			}
		}
	}

	/**
	 * The loops can run side by side, as those of a bidirectional layer do. The open
	 * batch size keeps TensorFlow from taking them apart.
	 */
	private static TracedFunction traced(TfContext context, int loops) {
		return context.define("loops" + loops).input("x", DType.FLOAT32, -1, WIDTH).body((tf, in) -> {
			Operand<TFloat32> weights = tf.reshape(tf.constant(Floats.random(WIDTH * WIDTH)), tf.array(WIDTH, WIDTH));
			return tf.math.addN(IntStream.range(0, loops)
				.mapToObj(loop -> Control.<TFloat32>whileLoop(tf, in.get(0), (t, state) -> t.constant(true),
						(t, state) -> t.math.tanh(t.linalg.matMul(state, weights)),
						LoopOptions.defaults().withMaxIterations(100 + loop)))
				.toList());
		});
	}

	private static void compare(String name, GraphFunction function, Path folder, int batch,
			IntFunction<ModelInput> rows) throws Exception {
		HandWritten theirs = new HandWritten(folder, "x");
		List<Contestant> sides = List.of(Contestant.of("Tensorflux", function),
				new Contestant("TF Java", theirs::call));
		ModelInput one = rows.apply(1);
		ModelInput many = rows.apply(batch);
		line(name + ", one row", sides, side -> () -> side.alone(one));
		line(name + ", batch of " + batch, sides, side -> () -> side.alone(many));
		line(name + ", " + CORES + " callers", sides, side -> side.together(one, CORES));
		theirs.close();
	}

	private static void line(String work, List<Contestant> sides, Function<Contestant, Callable<Double>> turn)
			throws Exception {
		double[] micros = Turns.medians(6, 17, sides.stream().map(turn).map(Turns::inQuiet).toList());
		Figures.report(work, micros[0], sides.get(1).label(), micros[1], 1);
	}

}
