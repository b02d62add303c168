package io.tensorflux.benchmarks;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import reactor.core.publisher.Flux;

import org.springframework.util.FileSystemUtils;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.reactive.TfOperators;
import io.tensorflux.server.ServerJar;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.ManagedContext;

/** Requests, streams and repositories, each at ten times the size before. */
final class Scale {

	private Scale() {
	}

	static void run() throws Exception {
		requests();
		streams();
		for (int count : new int[] { 1, 10, 100 }) {
			models(count, Scratch.JVM);
			models(count, List.of());
		}
	}

	private static void requests() throws Exception {
		try (Scratch scratch = new Scratch();
				ServerJar server = scratch.server("--tensorflux.models.m.location=testdata/models/fashion_mlp")) {
			ServerClient client = new ServerClient(server.port);
			byte[] warm = ServerClient.instances(Scratch.row(), 10);
			IntStream.range(0, 5000).forEach(i -> client.predictOrFail("m", warm));
			for (int rows = 1; rows <= 1000; rows *= 10) {
				byte[] body = ServerClient.instances(Scratch.row(), rows);
				double micros = Turns.medians(50, 100,
						List.of(() -> Turns.micros(() -> client.predictOrFail("m", body))))[0];
				Figures.note("a request of %,d rows: %,.0f us, and %,d KB to read, answer and write it", rows, micros,
						allocated(body) >> 10);
			}
		}
	}

	private static long allocated(byte[] body) {
		com.sun.management.ThreadMXBean threads = ManagementFactory
			.getPlatformMXBean(com.sun.management.ThreadMXBean.class);
		try (TfContext context = TfContext.create()) {
			GraphFunction model = context.load(Path.of("testdata/models/fashion_mlp")).function();
			long least = Long.MAX_VALUE;
			for (int i = 0; i < 3; i++) {
				long before = threads.getCurrentThreadAllocatedBytes();
				Tensors outputs = model
					.call(JsonBody.of(body).readPredict(name -> InputSpecs.of(model.signature().inputs())).inputs());
				JsonBody.toBytes(json -> PredictJson.write(json, outputs, true));
				least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
			}
			return least;
		}
	}

	private static void streams() {
		try (TfContext context = Meters.turnOn(TfContext.create())) {
			GraphFunction model = context.load(Path.of("testdata/models/fashion_mlp")).function();
			float[] pixels = Floats.random(784);
			IntFunction<Flux<Tensors>> answers = rows -> Flux.range(0, rows)
				.map(row -> Tensors.of("pixels", Tensor.of(pixels)))
				.transform(TfOperators.infer(model));
			answers.apply(1_000_000).blockLast();
			for (int rows : new int[] { 100_000, 1_000_000 }) {
				double micros = Turns.micros(() -> answers.apply(rows).blockLast());
				long held = answers.apply(rows)
					.skip(rows - 10_000L)
					.next()
					.map(late -> liveHeap())
					.blockOptional()
					.orElseThrow();
				Figures.note("a stream of %,d rows: %,.0f ms; near its end %d MB of heap are live, and %d MB resident",
						rows, micros / 1000, held >> 20, ManagedContext.of(context).residentBytes() >> 20);
			}
		}
	}

	private static long liveHeap() {
		System.gc();
		return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
	}

	private static void models(int count, List<String> jvm) throws Exception {
		try (Scratch scratch = new Scratch()) {
			Path repository = scratch.folder.resolve("repository");
			for (int i = 0; i < count; i++) {
				FileSystemUtils.copyRecursively(Path.of("testdata/models/fashion_mlp"), repository.resolve("m" + i));
			}
			// Longer than the quiet period, as for files that were there before the
			// start.
			Thread.sleep(2500);
			long start = System.nanoTime();
			try (ServerJar server = scratch.server(jvm, "--tensorflux.repository.path=" + repository)) {
				ServerClient client = new ServerClient(server.port);
				while (client.get("/actuator/health/readiness").statusCode() != 200) {
					Thread.sleep(50);
				}
				double seconds = (System.nanoTime() - start) / 1e9;
				byte[] row = ServerClient.instances(Scratch.row(), 1);
				IntStream.range(0, count).forEach(i -> client.predictOrFail("m" + i, row));
				Thread.sleep(3000);
				Figures.note(
						"a server with %d models and the JVM options %s: ready after %.1f s, then %.0f MB resident",
						count, jvm, seconds, client.meter("tensorflux.native.resident") / (1 << 20));
			}
		}
	}

}
