package io.tensorflux.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;

import org.springframework.util.FileSystemUtils;

import io.tensorflux.DType;
import io.tensorflux.Initializer;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.server.ServerJar;

/**
 * Compares the ready server's resident memory before and after many swaps, with string
 * calls between them. The server has no settings for its heap or its allocator.
 */
final class SwapMemory {

	private static final double TARGET = 1.2;

	/** Sixty square layers of this width hold 960 MB. */
	private static final int WIDTH = 2048;

	private static final int LAYERS = 60;

	/** The server gives memory back once calls have paused for a few seconds. */
	private static final long PAUSE_MILLIS = 10_000;

	private SwapMemory() {
	}

	static void run() throws Exception {
		swap("mobilenet_v2", Scratch.mobilenet(), Scratch.image(), 20);
		try (Scratch scratch = new Scratch()) {
			swap("a model of 960 MB", exportLargeModel(scratch.folder), "[" + "1,".repeat(WIDTH - 1) + "1]", 11);
		}
	}

	private static void swap(String name, Path model, String row, int swaps) throws Exception {
		byte[] request = ServerClient.instances(row, 1);
		byte[] strings = ServerClient.instances('"' + "some words of a long text ".repeat(40) + '"', 50);
		try (Scratch scratch = new Scratch()) {
			Path versions = scratch.folder.resolve("versions");
			publish(model, versions, 1);
			try (ServerJar server = new ServerJar(Path.of(""), scratch.folder, Map.of(), List.of(),
					List.of("--tensorflux.models.m.location=" + versions,
							"--tensorflux.models.text.location=testdata/models/text_embed",
							"--tensorflux.repository.quiet-period=0s"))
				.listening()) {
				ServerClient client = new ServerClient(server.port);
				double start = 0;
				for (int version = 1; version <= 1 + swaps; version++) {
					while (client.get("/v2/models/m/versions/" + version + "/ready").statusCode() != 200) {
						Thread.sleep(200);
					}
					FileSystemUtils.deleteRecursively(versions.resolve(Integer.toString(version - 1)));
					client.predictOrFail("m", request);
					IntStream.range(0, 30).forEach(call -> client.predictOrFail("text", strings));
					start = (version == 1) ? residentAfterPause(client) : start;
					if (version <= swaps) {
						publish(model, versions, version + 1);
					}
				}
				double end = residentAfterPause(client);
				Figures.note("%d swaps of %s: %.0f MB resident at first, and then %.0f MB, %.2fx (target %.2fx, %s)",
						swaps, name, start, end, end / start, TARGET, Figures.verdict(end / start <= TARGET));
			}
		}
	}

	private static double residentAfterPause(ServerClient client) throws InterruptedException {
		Thread.sleep(PAUSE_MILLIS);
		return client.meter("tensorflux.native.resident") / (1 << 20);
	}

	private static void publish(Path model, Path versions, int version) throws IOException {
		Path copy = versions.resolve(version + ".tmp");
		FileSystemUtils.copyRecursively(model, copy);
		Files.move(copy, versions.resolve(Integer.toString(version)));
	}

	private static Path exportLargeModel(Path folder) {
		try (TfContext context = TfContext.create()) {
			List<TfVariable<TFloat32>> weights = IntStream.range(0, LAYERS)
				.mapToObj(layer -> context.variable("layer" + layer, TFloat32.class,
						Initializer.glorotUniform(layer, WIDTH, WIDTH)))
				.toList();
			return context.export(folder,
					context.define("large").input("x", DType.FLOAT32, -1, WIDTH).body((tf, in) -> {
						Operand<TFloat32> hidden = in.get(0);
						for (TfVariable<TFloat32> weight : weights) {
							hidden = tf.math.tanh(tf.linalg.matMul(hidden, weight.read(tf)));
						}
						return hidden;
					}));
		}
	}

}
