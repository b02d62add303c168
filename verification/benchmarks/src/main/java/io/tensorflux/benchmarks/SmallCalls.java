package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;

/**
 * The work of the group {@code calls}, but with us and TF Java taking turns in one JVM.
 */
final class SmallCalls {

	private static final int CALLS_IN_A_TURN = 1000;

	private SmallCalls() {
	}

	static void run() throws Exception {
		try (TfContext context = Meters.turnOn(TfContext.create())) {
			compare(context, "echo_f32", "x", 4, 10);
			compare(context, "fashion_mlp", "pixels", 784, 3.5);
		}
	}

	private static void compare(TfContext context, String model, String input, int length, double target)
			throws Exception {
		Path folder = Path.of("testdata/models", model, "1");
		GraphFunction ours = context.load(folder).function();
		HandWritten theirs = new HandWritten(folder, input);
		float[] row = Floats.random(length);
		double[] micros = Turns.medians(60, 101,
				List.of(turn(() -> ours.call(Map.of(input, Tensor.of(row, 1, length))).single().toFloatArray()),
						turn(() -> theirs.scores(row))));
		Figures.report(model + ", taking turns", micros[0], "SessionFunction", micros[1], target);
	}

	private static Callable<Double> turn(Runnable call) {
		return () -> Turns.micros(() -> IntStream.range(0, CALLS_IN_A_TURN).forEach(i -> call.run())) / CALLS_IN_A_TURN;
	}

}
