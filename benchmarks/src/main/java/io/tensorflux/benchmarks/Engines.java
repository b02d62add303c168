package io.tensorflux.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.acceptance.JavaProcess;

/**
 * Whole calls of two models by us, beside each peer and beside each of TensorFlow's
 * options.
 */
final class Engines {

	private static final int ROUNDS = 41;

	private static final Side OURS = new Side("Tensorflux", "tensorflux", Map.of());

	private static final List<Side> PEERS = List.of(OURS, new Side("SessionFunction", "tf-java", Map.of()),
			new Side("Python", "python", Map.of()), new Side("DJL", "djl", Map.of()));

	private static final List<Side> OPTIONS = List.of(OURS,
			new Side("oneDNN on", "tensorflux", Map.of("TF_ENABLE_ONEDNN_OPTS", "1")),
			new Side("oneDNN off", "tensorflux", Map.of("TF_ENABLE_ONEDNN_OPTS", "0")),
			new Side("the BFC allocator", "tensorflux", Map.of("TF_CPU_ALLOCATOR_USE_BFC", "true")),
			new Side("XLA", "xla", Map.of()));

	private Engines() {
	}

	static void run() throws Exception {
		// One process can be luckier than the next with its memory, so the heavy model
		// gets several.
		compare(new Work("mobilenet_v2", List.of(Scratch.mobilenet().toString(), "image", "224", "224", "3"),
				List.of(1, 8), 8), 4);
		compare(new Work("fashion_mlp", List.of("testdata/models/fashion_mlp/1", "pixels", "784"), List.of(1, 256), 40),
				1);
	}

	private static void compare(Work work, int generations) throws Exception {
		for (Map.Entry<String, double[]> row : measure(work, PEERS, generations).entrySet()) {
			for (int i = 1; i < PEERS.size(); i++) {
				Figures.report(row.getKey(), row.getValue()[0], PEERS.get(i).label(), row.getValue()[i], 1);
			}
		}
		measure(work, OPTIONS, 1).forEach((name, micros) -> IntStream.range(1, OPTIONS.size())
			.forEach(i -> Figures.note("%s: with %s, %.2fx the default speed", name, OPTIONS.get(i).label(),
					micros[0] / micros[i])));
	}

	/**
	 * Returns, for each batch size, the mean over the generations of each side's median.
	 */
	private static Map<String, double[]> measure(Work work, List<Side> sides, int generations) throws Exception {
		Map<String, double[]> means = new LinkedHashMap<>();
		for (int generation = 0; generation < generations; generation++) {
			List<Process> processes = new ArrayList<>();
			try {
				for (Side side : sides) {
					processes.add(side.start(work.arguments()));
				}
				for (int batch : work.batches()) {
					double[] micros = Turns.medians(work.warmUp(), ROUNDS,
							processes.stream().<Callable<Double>>map(process -> () -> turn(process, batch)).toList());
					double[] mean = means.computeIfAbsent(work.model() + ", batch of " + batch,
							key -> new double[sides.size()]);
					Arrays.setAll(mean, i -> mean[i] + micros[i] / generations);
				}
			}
			finally {
				processes.forEach(Process::destroyForcibly);
			}
		}
		return means;
	}

	private static double turn(Process process, int batch) throws IOException {
		process.outputWriter().append(batch + "\n").flush();
		return Double.parseDouble(Objects.requireNonNull(process.inputReader().readLine(), "A side has failed."));
	}

	/**
	 * What is measured.
	 *
	 * @param model the model's name
	 * @param arguments what {@link Callers} is told of it
	 * @param batches the batch sizes
	 * @param warmUp the turns that are not counted
	 */
	private record Work(String model, List<String> arguments, List<Integer> batches, int warmUp) {
	}

	/**
	 * One way of calling.
	 *
	 * @param label its name in the figures
	 * @param caller what {@link Callers} is told, or {@code python}
	 * @param variables its environment
	 */
	private record Side(String label, String caller, Map<String, String> variables) {

		Process start(List<String> model) throws IOException {
			List<String> launch = this.caller.equals("python") ? List.of(Scratch.python(), "benchmarks/peer_caller.py")
					: List.of(JavaProcess.JAVA, "-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch",
							"-Dlogback.configurationFile=quiet-logback.xml", "-cp",
							System.getProperty("java.class.path"), Callers.class.getName(), this.caller);
			ProcessBuilder builder = new ProcessBuilder(Stream.concat(launch.stream(), model.stream()).toList());
			builder.environment().putAll(this.variables);
			return builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
		}

	}

}
