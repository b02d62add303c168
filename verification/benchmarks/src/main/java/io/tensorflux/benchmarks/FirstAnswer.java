package io.tensorflux.benchmarks;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.kafka.JavaProcess;

/**
 * The time from the start of the server's process to its first right answer, for the jar
 * and for the files of the image.
 */
final class FirstAnswer {

	private static final Path IMAGE = Path.of("server/target/image").toAbsolutePath();

	private static final double TARGET_SECONDS = 4;

	private FirstAnswer() {
	}

	static void run() throws Exception {
		int rounds = Integer.getInteger("rounds", 5);
		double[] jar = new double[rounds];
		double[] image = new double[rounds];
		for (int i = 0; i < rounds; i++) {
			jar[i] = seconds(Path.of(JavaProcess.JAVA), IMAGE.resolveSibling("tensorflux-server.jar"));
			image[i] = seconds(IMAGE.resolve("opt/tensorflux/java/bin/java"),
					IMAGE.resolve("opt/tensorflux/tensorflux-server.jar"));
		}
		Arrays.sort(jar);
		Arrays.sort(image);
		Figures.note("the first answer: %.1f s from the jar, and %.1f s from the image (target %.0f s, %s)",
				jar[rounds / 2], image[rounds / 2], TARGET_SECONDS,
				Figures.verdict(image[rounds / 2] <= TARGET_SECONDS));
		Figures.ratio("the image's first answer", "the jar", jar[rounds / 2] / image[rounds / 2], 1.5);
	}

	private static double seconds(Path java, Path jar) throws IOException, InterruptedException {
		JsonNode golden = JsonMapper.shared().readTree(Path.of("testdata/golden/fashion_mlp.json"));
		int port = JavaProcess.freePort();
		try (Scratch scratch = new Scratch()) {
			Path log = scratch.folder.resolve("log");
			// The image's CDS archive holds only if its root is the working folder.
			ProcessBuilder command = new ProcessBuilder(java.toString(), "-jar", jar.toString(),
					"--server.address=127.0.0.1", "--rest_api_port=" + port, "--port=0", "--model_name=m",
					"--model_base_path=" + Path.of("testdata/models/fashion_mlp").toAbsolutePath(),
					"--tensorflux.models.m.rollout.state-path=" + scratch.folder)
				.directory(IMAGE.toFile())
				.redirectErrorStream(true)
				.redirectOutput(log.toFile());
			long start = System.nanoTime();
			Process server = command.start();
			try {
				while (!server.waitFor(20, TimeUnit.MILLISECONDS)) {
					try {
						byte[] reply = new ServerClient(port).predictOrFail("m",
								JsonMapper.shared().writeValueAsBytes(golden.get("request")));
						double seconds = (System.nanoTime() - start) / 1e9;
						check(JsonMapper.shared().readTree(reply), golden.get("response"));
						return seconds;
					}
					catch (UncheckedIOException failure) {
						if (!(failure.getCause() instanceof ConnectException)) {
							throw failure;
						}
					}
				}
				throw new IllegalStateException("The server did not start:\n" + Files.readString(log));
			}
			finally {
				server.destroy();
				server.waitFor();
			}
		}
	}

	private static void check(JsonNode reply, JsonNode expected) {
		if (!expected.equals((a, b) -> (Math.abs(a.asDouble() - b.asDouble()) < 1e-5) ? 0 : 1, reply)) {
			throw new IllegalStateException("The first answer is wrong: " + reply);
		}
	}

}
