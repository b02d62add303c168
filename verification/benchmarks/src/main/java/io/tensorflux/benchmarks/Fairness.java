package io.tensorflux.benchmarks;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

import org.openjdk.jmh.util.ListStatistics;

import io.tensorflux.server.ServerJar;

/** Times a light model while callers keep a heavy one's queue from ever running empty. */
final class Fairness {

	private static final int HEAVY_CALLERS = 8;

	private static final Duration ROUND = Duration.ofSeconds(2);

	private static final int ROUNDS = 5;

	private Fairness() {
	}

	static void run() throws Exception {
		try (Scratch scratch = new Scratch();
				ServerJar server = scratch.server(
						"--tensorflux.models.fashion_mlp.location=testdata/models/fashion_mlp",
						"--tensorflux.models.mobilenet_v2.location=" + Scratch.mobilenet())) {
			ServerClient client = new ServerClient(server.port);
			byte[] row = ServerClient.instances(Scratch.row(), 1);
			byte[] image = ServerClient.instances(Scratch.image(), 1);
			for (int round = 0; round < ROUNDS; round++) {
				latencies(client, "fashion_mlp", row);
				latencies(client, "mobilenet_v2", image);
			}
			ListStatistics heavyAlone = new ListStatistics();
			ListStatistics lightBeside = new ListStatistics();
			for (int round = 0; round < ROUNDS; round++) {
				heavyAlone.addValue(latencies(client, "mobilenet_v2", image).getPercentile(50));
				List<CompletableFuture<Void>> heavy = IntStream.range(0, HEAVY_CALLERS)
					.mapToObj(caller -> CompletableFuture.runAsync(() -> latencies(client, "mobilenet_v2", image),
							task -> new Thread(task).start()))
					.toList();
				lightBeside.addValue(latencies(client, "fashion_mlp", row).getPercentile(99));
				heavy.forEach(CompletableFuture::join);
			}
			Figures.report("a light model's p99 under load", lightBeside.getPercentile(50), "one heavy call",
					heavyAlone.getPercentile(50), 1);
		}
	}

	/** Returns the microseconds of each request that one caller makes in a round. */
	private static ListStatistics latencies(ServerClient client, String model, byte[] body) {
		ListStatistics micros = new ListStatistics();
		for (long begin = System.nanoTime(); System.nanoTime() - begin < ROUND.toNanos();) {
			long start = System.nanoTime();
			client.predictOrFail(model, body);
			micros.addValue((System.nanoTime() - start) / 1e3);
		}
		return micros;
	}

}
