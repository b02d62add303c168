package io.tensorflux.acceptance;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import com.sun.net.httpserver.HttpServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import io.tensorflux.kafka.BrokerTest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** An application with every feature on leaves none of our threads when it closes. */
class ShutdownTests extends BrokerTest {

	@TempDir
	Path scratch;

	private final Set<Thread> earlier = Thread.getAllStackTraces().keySet();

	@Test
	void noThreadOutlivesTheApplication() throws Exception {
		broker.create(1, "closing.in", "closing.out");
		send("closing.in", bytes(1));
		Models.numbered(this.scratch.resolve("models/m"), 1);
		byte[] archive = zip(Models.numbered(this.scratch.resolve("remote"), 1));
		HttpServer store = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
		store.createContext("/", exchange -> {
			exchange.sendResponseHeaders(200, archive.length);
			exchange.getResponseBody().write(archive);
			exchange.close();
		});
		store.start();
		String remote = "http://127.0.0.1:%s/1.zip#sha256=%s".formatted(store.getAddress().getPort(),
				HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(archive)));
		Stream<String> settings = Stream.of("repository.path=" + this.scratch.resolve("models"),
				"repository.quiet-period=0", "repository.poll-interval=20ms", "grpc.enabled=true",
				"storage.cache-path=" + this.scratch.resolve("cache"), "models.remote.location=" + remote,
				"models.m.rollout.strategy=shadow", "models.m.drift.enabled=true", "models.m.request-log.enabled=true",
				"models.m.request-log.sample-rate=1", "models.m.request-log.path=" + this.scratch.resolve("log"));
		try (App app = new App("reactive",
				Stream
					.of(settings.map("tensorflux."::concat), pipeline("closing", "m"),
							Stream.of("spring.grpc.server.port=0",
									"spring.kafka.bootstrap-servers=" + broker.address()))
					.flatMap(some -> some)
					.toArray(String[]::new))) {
			assertThat(values("closing.out", 1)).containsExactly("1.0");
			Models.numbered(this.scratch.resolve("models/m"), 2);
			app.http.post("/v1/models/remote:stream", "1").is(200);
			app.http.post("/v1/models/remote:predict", "{\"instances\":[" + "1,".repeat(50_000) + "1]}").is(200);
			await().untilAsserted(() -> {
				app.http.post("/v1/models/m:predict", "{\"instances\":[1]}").is(200);
				assertThat(ourNewThreads()).contains("timer", "watchdog", "serving", "stream", "json", "poll", "load",
						"download", "kafka-flush", "shadow", "drift-m", "request-log-m");
			});
		}
		finally {
			store.stop(0);
		}
		await().untilAsserted(() -> assertThat(ourNewThreads()).isEmpty());
	}

	private List<String> ourNewThreads() {
		return Thread.getAllStackTraces()
			.keySet()
			.stream()
			.filter(thread -> !this.earlier.contains(thread) && thread.getName().startsWith("tensorflux-"))
			.map(thread -> thread.getName().substring("tensorflux-".length()))
			.toList();
	}

	private byte[] zip(Path version) throws IOException {
		Path archive = this.scratch.resolve("1.zip");
		try (FileSystem zip = FileSystems.newFileSystem(archive, Map.of("create", "true"));
				Stream<Path> files = Files.walk(version)) {
			for (Path file : files.toList()) {
				Files.copy(file, zip.getPath(version.getParent().relativize(file).toString()));
			}
		}
		return Files.readAllBytes(archive);
	}

}
