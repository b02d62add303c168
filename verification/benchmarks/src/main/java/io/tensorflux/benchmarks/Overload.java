package io.tensorflux.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

import org.openjdk.jmh.util.ListStatistics;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import io.tensorflux.server.ServerJar;

/**
 * Finds the server's capacity, then sends twice that at a fixed rate, whatever becomes of
 * the requests. The requests are heavy, since the sender shares the server's cores.
 */
final class Overload {

	private static final int SECONDS = 7;

	private static final int CALLERS = 8;

	private Overload() {
	}

	static void run() throws Exception {
		try (Scratch scratch = new Scratch();
				ServerJar server = scratch.server("--enable_batching",
						"--tensorflux.models.mobilenet_v2.location=" + Scratch.mobilenet())) {
			ServerClient client = new ServerClient(server.port);
			byte[] body = ServerClient.instances(Scratch.image(), 1);
			// Warms up both answering and refusing.
			flood(client, body, 3 * capacity(client, body));
			double before = capacity(client, body);
			Queue<Reply> replies = flood(client, body, 2 * before);
			double capacity = (before + capacity(client, body)) / 2;
			double answered = replies.stream().filter(reply -> reply.status() == 200 && reply.counted()).count()
					/ (double) SECONDS;
			Figures.report("overload, each answer", 1e6 / answered, "full load", 1e6 / capacity, 0.8);
			replies.stream().map(Reply::status).distinct().sorted().forEach(status -> {
				ListStatistics millis = new ListStatistics();
				replies.stream()
					.filter(reply -> reply.status() == status)
					.forEach(reply -> millis.addValue(reply.millis()));
				Figures.note("overload: status %d for %d requests, after a median of %.0f ms and a p99 of %.0f ms",
						status, millis.getN(), millis.getPercentile(50), millis.getPercentile(99));
			});
		}
	}

	/** Returns the answers a second for callers who each wait for theirs. */
	private static double capacity(ServerClient client, byte[] body) {
		long begin = System.nanoTime();
		LongSupplier second = () -> TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - begin);
		return Flux.range(0, CALLERS)
			.flatMap(caller -> Mono.fromFuture(() -> client.predict("mobilenet_v2", body))
				.repeat(() -> second.getAsLong() <= SECONDS))
			.filter(status -> second.getAsLong() >= 1 && second.getAsLong() <= SECONDS)
			.filter(status -> status == 200)
			.count()
			.blockOptional()
			.orElseThrow() / (double) SECONDS;
	}

	/** The first half of the time fills the queue, and the second is counted. */
	private static Queue<Reply> flood(ServerClient client, byte[] body, double rate) {
		Queue<Reply> replies = new ConcurrentLinkedQueue<>();
		List<CompletableFuture<?>> sent = new ArrayList<>();
		long begin = System.nanoTime();
		for (int i = 0; i < 2 * SECONDS * rate; i++) {
			long due = begin + (long) (i * 1e9 / rate);
			LockSupport.parkNanos(due - System.nanoTime());
			sent.add(client.predict("mobilenet_v2", body).exceptionally(broken -> 0).thenAccept(status -> {
				long now = System.nanoTime();
				replies.add(new Reply(status, (now - due) / 1e6,
						TimeUnit.NANOSECONDS.toSeconds(now - begin) / SECONDS == 1));
			}));
		}
		sent.forEach(CompletableFuture::join);
		return replies;
	}

	/**
	 * What became of a request.
	 *
	 * @param status its status, or 0 if the connection broke
	 * @param millis the time since it was due to be sent
	 * @param counted whether it ended in the counted time
	 */
	private record Reply(int status, double millis, boolean counted) {
	}

}
