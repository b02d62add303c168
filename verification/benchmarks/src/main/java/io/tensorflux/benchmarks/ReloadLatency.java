package io.tensorflux.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

import org.openjdk.jmh.util.ListStatistics;

import io.tensorflux.server.ServerJar;

import org.springframework.util.FileSystemUtils;

/**
 * Times a light model on the server while {@code mobilenet_v2} is reloaded, and in turns
 * with that while nothing else happens. One caller sends back to back, and then with
 * pauses, which gives the slow moments of a load more weight.
 */
final class ReloadLatency {

	private static final int ROUNDS = 3;

	private static final Duration WARM_UP = Duration.ofSeconds(20);

	private static final Duration QUIET = Duration.ofSeconds(3);

	/** The old version is freed a second after the swap, which counts as well. */
	private static final Duration FREEING = Duration.ofMillis(1200);

	private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

	private final byte[] row = ServerClient.instances(Scratch.row(), 1);

	private final ServerJar server;

	private final Path versions;

	private int version = 1;

	private ReloadLatency(ServerJar server, Path versions) {
		this.server = server;
		this.versions = versions;
	}

	static void run() throws Exception {
		try (Scratch scratch = new Scratch()) {
			Path versions = scratch.folder.resolve("mobilenet_v2");
			FileSystemUtils.copyRecursively(Scratch.mobilenet(), versions.resolve("1"));
			try (ServerJar server = scratch.server("--tensorflux.repository.quiet-period=0",
					"--tensorflux.models.fashion_mlp.location=testdata/models/fashion_mlp",
					"--tensorflux.models.mobilenet_v2.location=" + versions)) {
				ReloadLatency benchmark = new ReloadLatency(server, versions);
				benchmark.callUntil(after(WARM_UP), 0, new ListStatistics());
				benchmark.compare("back to back", 0);
				benchmark.compare("with pauses", PAUSE_NANOS);
			}
		}
	}

	private void compare(String manner, long pauseNanos) throws IOException {
		ListStatistics quiet = new ListStatistics();
		ListStatistics reloading = new ListStatistics();
		ListStatistics seconds = new ListStatistics();
		for (int round = 0; round < ROUNDS; round++) {
			callUntil(after(QUIET), pauseNanos, quiet);
			Path draft = this.versions.resolveSibling("draft");
			FileSystemUtils.copyRecursively(Scratch.mobilenet(), draft);
			Files.move(draft, this.versions.resolve(Integer.toString(++this.version)));
			callUntil(logged("loading"), pauseNanos, new ListStatistics());
			long start = System.nanoTime();
			callUntil(logged("available"), pauseNanos, reloading);
			seconds.addValue((System.nanoTime() - start) / 1e9);
			callUntil(after(FREEING), pauseNanos, reloading);
		}
		Figures.note("%s: a reload took %.1f s; the median call %.0f us, and %.0f us without a reload", manner,
				seconds.getPercentile(50), reloading.getPercentile(50), quiet.getPercentile(50));
		Figures.report("p99 in a reload, " + manner, reloading.getPercentile(99), "the quiet p99",
				quiet.getPercentile(99), 0.5);
	}

	private void callUntil(CompletableFuture<?> end, long pauseNanos, ListStatistics micros) {
		ServerClient client = new ServerClient(this.server.port);
		while (!end.isDone()) {
			long start = System.nanoTime();
			client.predictOrFail("fashion_mlp", this.row);
			micros.addValue((System.nanoTime() - start) / 1e3);
			LockSupport.parkNanos(pauseNanos);
		}
		end.join();
	}

	/** Watches the server's log, since asking the server would be traffic too. */
	private CompletableFuture<Boolean> logged(String state) {
		String line = "Version %s of model 'mobilenet_v2' is %s".formatted(this.version, state);
		return CompletableFuture.supplyAsync(() -> {
			try {
				while (!this.server.process.output().contains(line)) {
					LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
				}
				return true;
			}
			catch (IOException unreadable) {
				throw new IllegalStateException(unreadable);
			}
		}).orTimeout(5, TimeUnit.MINUTES);
	}

	private static CompletableFuture<Boolean> after(Duration time) {
		return new CompletableFuture<Boolean>().completeOnTimeout(true, time.toNanos(), TimeUnit.NANOSECONDS);
	}

}
