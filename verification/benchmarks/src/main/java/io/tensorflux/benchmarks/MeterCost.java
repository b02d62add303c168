package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;

import reactor.core.publisher.Flux;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.kafka.JavaProcess;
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
			double[] each = Turns.medians(60, 101, List.of(flux(metered), flux(plain)));
			Figures.report("Flux, each row", each[0], "without meters", each[1], TARGET);
		}
		int port = JavaProcess.freePort();
		try (Scratch scratch = new Scratch();
				JavaProcess server = scratch.onServerJar(HalfMetered.class, "--server.address=127.0.0.1",
						"--server.port=" + port, "--tensorflux.batching.enabled=true",
						"--tensorflux.meters.enabled=false",
						"--tensorflux.models.metered.location=testdata/models/fashion_mlp",
						"--tensorflux.models.plain.location=testdata/models/fashion_mlp")) {
			server.listening(port);
			Wrk wrk = new Wrk(scratch);
			wrk.warm(server, port, 64, "metered", "plain");
			double[] each = Turns.medians(0, 15,
					List.of(() -> wrk.run(port, "metered", 64, 1).each(), () -> wrk.run(port, "plain", 64, 1).each()));
			Figures.report("HTTP, each request", each[0], "without meters", each[1], TARGET);
		}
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
