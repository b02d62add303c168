package io.tensorflux.server;

import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;

import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.FileSystemUtils;

import io.tensorflux.DType;
import io.tensorflux.Initializer;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** What only the built jar, in a process of its own, can show. */
class ServerJarIT {

	private static final Path MODELS = Path.of("../testdata/models");

	@TempDir
	static Path shared;

	@TempDir
	Path scratch;

	private ServerJar start(Map<String, String> variables, String... arguments) throws IOException {
		return new ServerJar(Path.of(".."), this.scratch, variables, List.of("-Xmx256m", "-XX:TieredStopAtLevel=1"),
				List.of(arguments));
	}

	@Test
	@Tag("slow")
	void aSmallHeapServesOrRefusesAnythingAndShutdownDrains() throws Exception {
		FileSystemUtils.copyRecursively(MODELS.resolve("edge_cases"),
				Path.of(URI.create(this.scratch.toUri() + "repository/caf%C3%A9")));
		copy("repeat_word", this.scratch.resolve("repository/repeat_word/1"));
		copy("echo_f32", this.scratch.resolve("repository/echo/1"));
		try (ServerJar server = start(
				Map.of("MODEL_NAME", "echo_str", "MODEL_BASE_PATH", MODELS.toString(), "LC_ALL", "C",
						"TENSORFLUX_REPOSITORY_REMEMBERLIVE", "false"),
				"--tensorflux.repository.path=" + this.scratch.resolve("repository"),
				"--tensorflux.repository.quiet-period=100ms")
			.listening()) {
			HttpCaller http = new HttpCaller(server.port);
			// A tiny request for a huge answer costs the heap nothing, and swaps go on.
			LongStream.of(12_000_000, 8_000_000, 15_000_000)
				.forEach(words -> http.post("/v1/models/repeat_word:predict", "{\"inputs\":" + words + "}")
					.is(413, "web.max-response-size"));
			http.post("/v1/models/repeat_word:predict", "{\"inputs\":40000000}").is(400, "session.max-tensor-size");
			copy("echo_f32", this.scratch.resolve("repository/echo/2"));
			await()
				.untilAsserted(() -> http.post("/v1/models/echo/versions/2:predict", "{\"instances\":[[1]]}").is(200));

			String numbers = "{\"signature_name\":\"echo_float64\",\"inputs\":[";
			http.post("/v1/models/caf%C3%A9:predict", numbers + "0.12345678,".repeat(1_000_000) + "1]}").is(200);
			List<Runnable> floods = List.of(() -> refused(http, "caf%C3%A9", numbers + "1,".repeat(30_000_000) + "1]}"),
					() -> refused(http, "echo_str", "{\"inputs\":[" + "\"\",".repeat(20_000_000) + "\"\"]}"),
					() -> refused(http, "echo_str", "{\"inputs\":[\"" + "x".repeat(60_000_000) + "\"]}"));
			floods.forEach(Runnable::run);
			refused(http, "echo_str", "{\"signature_name\":\"" + "x".repeat(60_000_000) + "\"}");
			refused(http, "echo_str", "{\"inputs\":[{\"b64\":\"" + "x".repeat(60_000_000) + "\"}]}");
			http.post("/v2/models/echo_str/infer", "{\"inputs\":[{\"data\":[\"" + "x".repeat(60_000_000) + "\"]}]}")
				.is(413);
			floods.parallelStream().forEach(Runnable::run);
			try (Socket stream = http.open("/v1/models/echo_str:stream",
					"Transfer-Encoding: chunked\r\nConnection: close")) {
				int lines = Integer.getInteger("stream.megabytes", 400) * 10;
				byte[] line = ("\"" + "x".repeat(100_000) + "\"\n").getBytes(StandardCharsets.UTF_8);
				Future<Long> read = ForkJoinPool.commonPool()
					.submit(() -> stream.getInputStream().transferTo(OutputStream.nullOutputStream()));
				for (int i = 0; i < lines; i++) {
					HttpCaller.chunk(stream, line);
					if (i == lines - 500) {
						server.process.terminate();
					}
				}
				HttpCaller.chunk(stream, new byte[0]);
				assertThat(read.get()).isBetween((long) lines * line.length, (long) (1.01 * lines * line.length));
			}
			server.process.exitStatus();
			assertThat(server.process.output()).contains("Graceful shutdown complete")
				.doesNotContain("OutOfMemoryError", "ERROR");
		}
	}

	@Test
	void aLibraryThatFailsToLoadIsExplained() throws Exception {
		Path file = Files.createFile(this.scratch.resolve("not-a-folder"));
		try (ServerJar server = new ServerJar(Path.of(".."), this.scratch, Map.of(),
				List.of("-XX:TieredStopAtLevel=1", "-Duser.home=" + file, "-Djava.io.tmpdir=" + file), List.of())) {
			assertThat(server.process.exitStatus()).isEqualTo(1);
			assertThat(server.process.output()).contains("APPLICATION FAILED TO START",
					"org.bytedeco.javacpp.cachedir");
		}
	}

	/** {@code -Dmodel.megabytes=1024} is the long form. */
	@BeforeAll
	static void exportLargeModel() {
		int layers = Integer.getInteger("model.megabytes", 256) / 64;
		try (TfContext context = TfContext.create()) {
			List<TfVariable<TFloat32>> weights = IntStream.range(0, layers)
				.mapToObj(i -> context.variable("w" + i, TFloat32.class, Initializer.zeros(4096, 4096)))
				.toList();
			context.eager(tf -> {
				weights.forEach(weight -> weight.assign(tf, tf.fill(tf.array(4096, 4096), tf.constant(1f / 4096))));
				return null;
			});
			context.export(shared.resolve("large"), Map.of("serving_default",
					context.define("means").input("x", DType.FLOAT32, -1, 4096).body((tf, in) -> {
						Operand<TFloat32> x = in.get(0);
						for (TfVariable<TFloat32> weight : weights) {
							x = tf.linalg.matMul(x, weight.read(tf));
						}
						return tf.max(x, tf.constant(1));
					})));
		}
	}

	@ParameterizedTest
	@ValueSource(strings = { "-XX:+UseG1GC", "-XX:+UseZGC" })
	void weightsStayOffTheHeap(String collector) throws Exception {
		try (ServerJar server = new ServerJar(Path.of(".."), this.scratch, Map.of(),
				List.of("-Xmx128m", collector, "-XX:TieredStopAtLevel=1"),
				List.of("--tensorflux.models.large.location=" + shared.resolve("large")))
			.listening()) {
			HttpCaller http = new HttpCaller(server.port);
			IntStream.range(0, 20)
				.parallel()
				.forEach(i -> assertThat(
						http.post("/v1/models/large:predict", "{\"instances\":[[" + (i + ",").repeat(4095) + i + "]]}")
							.is(200)
							.json()
							.at("/predictions/0")
							.asInt())
					.isEqualTo(i));
			http.get("/actuator/tensorflow/models/large/graph").is(200, "MatMul");
			assertThat(server.process.output()).doesNotContain("OutOfMemoryError", "ERROR");
		}
	}

	@Test
	@Tag("slow")
	void anEndlessInitialiserKeepsNeitherThePortShutNorOtherModelsFromSwapping() throws Exception {
		Path repository = repositoryWithEndlessInitialiser();
		try (ConfigurableApplicationContext beans = TensorfluxServer.start("--server.address=127.0.0.1",
				"--server.port=0", "--port=0", "--tensorflux.repository.path=" + repository,
				"--tensorflux.repository.quiet-period=100ms", "--tensorflux.repository.load-timeout=5s")) {
			HttpCaller http = new HttpCaller(
					beans.getEnvironment().getRequiredProperty("local.server.port", int.class));
			http.get("/v1/models/endless").is(200, "DEADLINE_EXCEEDED");
			http.get("/actuator/health").is(200, "DEGRADED", "load-timeout");
			copy("echo_f32", repository.resolve("echo/2"));
			await()
				.untilAsserted(() -> http.post("/v1/models/echo/versions/2:predict", "{\"instances\":[[1]]}").is(200));
		}
	}

	@Test
	void sigtermEndsAServerThatIsStillLoading() throws Exception {
		try (ServerJar server = start(Map.of(), "--tensorflux.repository.path=" + repositoryWithEndlessInitialiser(),
				"--tensorflux.repository.load-timeout=0")) {
			await().atMost(Duration.ofMinutes(1))
				.until(() -> server.process.output().matches("(?s).*endless[^\n]*loading.*"));
			server.process.terminate();
			assertThat(server.process.exitStatus()).isIn(1, 143);
			assertThat(server.process.output()).doesNotContain("fatal error");
		}
	}

	private Path repositoryWithEndlessInitialiser() throws IOException {
		Path repository = this.scratch.resolve("repository");
		copy("../unloadable/endless_initialiser", repository.resolve("endless/1"));
		return copy("echo_f32", repository.resolve("echo/1")).getParent().getParent();
	}

	private static void refused(HttpCaller http, String model, String body) {
		HttpCaller.Answer reply = http.post("/v1/models/" + model + ":predict", body);
		assertThat(reply.status()).isIn(413, 503);
		assertThat(reply.text()).contains("max-bytes-in-flight");
	}

	private static Path copy(String model, Path folder) throws IOException {
		FileSystemUtils.copyRecursively(MODELS.resolve(model + "/1"), folder);
		return folder;
	}

	@Test
	void checkSetsTheExitStatus() throws Exception {
		try (ServerJar check = start(Map.of(), "check", MODELS.resolve("echo_f32").toString(),
				"--tensorflux.repository.require-samples=true")) {
			assertThat(check.process.exitStatus()).isOne();
			assertThat(check.process.output()).contains("REFUSED", "samples");
		}
	}

}
