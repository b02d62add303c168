package io.tensorflux.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

import io.tensorflux.acceptance.JavaProcess;

/** Whole calls of two models by us, with each compiler option, and by each peer. */
final class Engines {

	private static final List<Side> SIDES = List.of(new Side("tensorflux", "Tensorflux", false),
			new Side("tf-java", "SessionFunction", false), new Side("python", "Python", false),
			new Side("djl", "DJL", false), new Side("tensorflux", "oneDNN", true), new Side("xla", "XLA", false));

	private static final int PEERS = 4;

	private Engines() {
	}

	static void run() throws Exception {
		compare("mobilenet_v2", List.of(Scratch.mobilenet().toString(), "image", "224", "224", "3"), 1, 8);
		compare("fashion_mlp", List.of("testdata/models/fashion_mlp/1", "pixels", "784"), 1, 256);
	}

	private static void compare(String name, List<String> model, int... batches) throws Exception {
		List<Process> processes = new ArrayList<>();
		try {
			for (Side side : SIDES) {
				processes.add(side.start(model));
			}
			for (int batch : batches) {
				double[] micros = Turns.medians(name.equals("fashion_mlp") ? 12 : 3, 15,
						processes.stream().<Callable<Double>>map(process -> () -> turn(process, batch)).toList());
				String work = name + ", batch of " + batch;
				for (int i = 1; i < SIDES.size(); i++) {
					if (i < PEERS) {
						Figures.report(work, micros[0], SIDES.get(i).label(), micros[i], 1);
					}
					else {
						Figures.note("%s: with %s %.1f us, %.2fx the speed without", work, SIDES.get(i).label(),
								micros[i], micros[0] / micros[i]);
					}
				}
			}
		}
		finally {
			processes.forEach(Process::destroyForcibly);
		}
	}

	private static double turn(Process process, int batch) throws IOException {
		process.outputWriter().append(batch + "\n").flush();
		return Double.parseDouble(Objects.requireNonNull(process.inputReader().readLine(), "A side has failed."));
	}

	/**
	 * One way of calling.
	 *
	 * @param caller what {@link Callers} is told, or {@code python}
	 * @param label its name in the figures
	 * @param oneDnn whether TensorFlow uses oneDNN's kernels
	 */
	private record Side(String caller, String label, boolean oneDnn) {

		Process start(List<String> model) throws IOException {
			List<String> launch = this.caller.equals("python") ? List.of(Scratch.python(), "benchmarks/peer_caller.py")
					: List.of(JavaProcess.JAVA, "-Xms512m", "-Xmx512m", "-Dlogback.configurationFile=quiet-logback.xml",
							"-cp", System.getProperty("java.class.path"), Callers.class.getName(), this.caller);
			ProcessBuilder builder = new ProcessBuilder(Stream.concat(launch.stream(), model.stream()).toList());
			builder.environment().put("TF_ENABLE_ONEDNN_OPTS", this.oneDnn ? "1" : "0");
			return builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
		}

	}

}
