package io.tensorflux.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

import io.tensorflux.kafka.JavaProcess;

/**
 * One way of calling a model, which runs in a process of its own and takes turns with the
 * others.
 *
 * @param label its name in the figures
 * @param caller what {@link Callers} or verification/benchmarks/peer_caller.py is told
 * @param variables its environment
 */
record Side(String label, String caller, Map<String, String> variables) {

	static final Side OURS = new Side("Tensorflux", "tensorflux");

	static final Side TF_JAVA = new Side("SessionFunction", "tf-java");

	static final Side PYTHON = new Side("Python", "python");

	Side(String label, String caller) {
		this(label, caller, Map.of());
	}

	/**
	 * Returns, for each load, the median microseconds of a call on each side.
	 * @param model the model's folder, its input's name and the shape of a row
	 */
	static List<double[]> measure(List<Side> sides, List<String> model, List<Load> loads, int warmUp, int rounds)
			throws Exception {
		List<Process> processes = new ArrayList<>();
		try {
			for (Side side : sides) {
				processes.add(side.start(Callers.class, model));
			}
			List<double[]> medians = new ArrayList<>();
			for (Load load : loads) {
				medians.add(Turns.medians(warmUp, rounds,
						processes.stream().<Callable<Double>>map(process -> () -> turn(process, load)).toList()));
			}
			return medians;
		}
		finally {
			processes.forEach(Process::destroyForcibly);
		}
	}

	Process start(Class<?> main, List<String> model) throws IOException {
		List<String> launch = Set.of("python", "onnx").contains(this.caller)
				? List.of(Scratch.python(), "verification/benchmarks/peer_caller.py")
				: List.of(JavaProcess.JAVA, "-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch",
						"-Dlogback.configurationFile=quiet-logback.xml", "-cp", System.getProperty("java.class.path"),
						main.getName());
		ProcessBuilder builder = new ProcessBuilder(
				Stream.of(launch, List.of(this.caller), model).flatMap(List::stream).toList());
		builder.environment().putAll(this.variables);
		return builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
	}

	static double number(Process process) throws IOException {
		return Double.parseDouble(Objects.requireNonNull(process.inputReader().readLine(), "A side has failed."));
	}

	private static double turn(Process process, Load load) throws IOException {
		process.outputWriter().append(load.batch() + " " + load.callers() + "\n").flush();
		return number(process);
	}

	/** The rows in each call, and how many threads call at once. */
	record Load(int batch, int callers) {

		@Override
		public String toString() {
			return (this.callers == 1) ? "batch of " + this.batch : "all cores";
		}

	}

}
