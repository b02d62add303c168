package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.spi.Optimization;

/**
 * Ordinary calls under the default size limit, beside the same calls under a limit that
 * nothing reaches. That limit proves every check of these models needless.
 */
final class BoundsCost {

	private static final int TURN_MILLIS = 20;

	private BoundsCost() {
	}

	static void run() throws Exception {
		Tensor review = Tensor.of(new String[] { "the film was not very good and the book was bad" });
		Tensor ids = Tensor.zeros(DType.INT32, 1, 64);
		compare("models/text_embed", Backend.TENSORFLOW, review);
		compare("greedy/mean_of_words", Backend.TENSORFLOW, review);
		compare("greedy/attention", Backend.TENSORFLOW, ids);
		compare("greedy/attention", Backend.ONNX, ids);
	}

	private static void compare(String model, Backend backend, Tensor row) throws Exception {
		SessionOptions options = SessionOptions.defaults().withBackend(backend);
		try (TfContext bounded = TfContext.builder().session(options).build();
				TfContext free = TfContext.builder().session(options.withMaxTensorSize(Long.MAX_VALUE)).build()) {
			List<Callable<Double>> turns = Stream.of(bounded, free)
				.map(context -> Meters.turnOn(context).load(Path.of("testdata", model)).function())
				.map(function -> Turns.repeating(TURN_MILLIS, () -> function.call(row)))
				.toList();
			Turns.warm(turns);
			double[] micros = Turns.medians(40, 101, turns);
			Figures.report(Path.of(model).getFileName() + " on " + Optimization.describe(backend), micros[0],
					"no size limit", micros[1], 1 / 1.03);
		}
	}

}
