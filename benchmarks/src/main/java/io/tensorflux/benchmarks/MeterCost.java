package io.tensorflux.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;

import reactor.core.publisher.Flux;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.acceptance.ServerJar;
import io.tensorflux.reactive.TfOperators;

/** The same work with our meters and observations on, and off. */
final class MeterCost {

	private static final int ROWS = 8192;

	private static final double TARGET = 1 / 1.05;

	private MeterCost() {
	}

	static void run() throws Exception {
		try (TfContext metered = TfContext.create(); TfContext plain = TfContext.create()) {
			Meters.turnOn(metered);
			double[] each = Turns.medians(60, 300, List.of(flux(metered), flux(plain)));
			Benchmarks.report("Flux, each row", each[0], "without meters", each[1], TARGET);
		}
		try (Scratch scratch = new Scratch();
				ServerJar metered = server(scratch, true);
				ServerJar plain = server(scratch, false)) {
			Wrk wrk = new Wrk(scratch);
			double[] each = Turns.medians(40, 50,
					List.of(() -> wrk.run(metered.port, 64, 1).each(), () -> wrk.run(plain.port, 64, 1).each()));
			Benchmarks.report("HTTP, each request", each[0], "without meters", each[1], TARGET);
		}
	}

	private static ServerJar server(Scratch scratch, boolean meters) throws IOException, InterruptedException {
		return scratch.server("--model_name=fashion_mlp", "--model_base_path=testdata/models/fashion_mlp",
				"--enable_batching", "--tensorflux.meters.enabled=" + meters);
	}

	private static Callable<Double> flux(TfContext context) {
		GraphFunction model = context.load(Path.of("testdata/models/fashion_mlp")).function();
		float[] pixels = Floats.random(784);
		return () -> Turns.micros(() -> Flux.range(0, ROWS)
			.map(row -> Tensors.of("pixels", Tensor.of(pixels)))
			.transform(TfOperators.infer(model))
			.blockLast()) / ROWS;
	}

}
