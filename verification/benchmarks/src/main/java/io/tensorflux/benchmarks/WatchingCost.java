package io.tensorflux.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;

import io.tensorflux.kafka.JavaProcess;
import io.tensorflux.server.ServerJar;

/**
 * HTTP with drift and a 1% request log on, beside the same model with neither. Two JVMs
 * differ by more than that costs, so one server has both models. It also shows the live
 * heap over time.
 */
final class WatchingCost {

	private WatchingCost() {
	}

	static void run() throws Exception {
		try (Scratch scratch = new Scratch();
				ServerJar server = scratch.server("--enable_batching",
						"--tensorflux.models.plain.location=testdata/models/fashion_mlp",
						"--tensorflux.models.watched.location=testdata/models/fashion_mlp",
						"--tensorflux.models.watched.drift.enabled=true",
						"--tensorflux.models.watched.request-log.enabled=true",
						"--tensorflux.models.watched.request-log.path=" + scratch.folder.resolve("log"))) {
			Wrk wrk = new Wrk(scratch);
			List<Callable<Double>> sides = List.of(() -> wrk.run(server.port, "watched", 64, 1).each(),
					() -> wrk.run(server.port, "plain", 64, 1).each());
			wrk.warm(server.process, server.port, 64, "watched", "plain");
			long before = liveHeap(server);
			double[] each = Turns.medians(1, 15, sides);
			Figures.report("HTTP, drift and a 1% log", each[0], "neither", each[1], 1 / 1.05);
			Figures.note("The live heap was %d MB before the measured rounds, and %d MB after.", before >> 20,
					liveHeap(server) >> 20);
		}
	}

	private static long liveHeap(ServerJar server) throws IOException {
		Process jcmd = new ProcessBuilder(Path.of(JavaProcess.JAVA).resolveSibling("jcmd").toString(),
				Long.toString(server.process.pid()), "GC.class_histogram")
			.start();
		return Long.parseLong(jcmd.inputReader()
			.lines()
			.filter(line -> line.startsWith("Total"))
			.toList()
			.get(0)
			.strip()
			.split("\\s+", -1)[2]);
	}

}
