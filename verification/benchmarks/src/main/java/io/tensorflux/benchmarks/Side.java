package io.tensorflux.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * One way of calling a model, which runs in a process of its own and takes turns with the
 * others.
 *
 * @param label its name in the figures
 * @param caller {@code python} for verification/benchmarks/peer_caller.py, or else what
 * {@link Callers} is told
 */
record Side(String label, String caller) {

	/**
	 * Returns, for each size of batch, the median microseconds of a call on each side.
	 * @param model the model's folder, its input's name and the shape of a row
	 */
	static List<double[]> measure(List<Side> sides, List<String> model, List<Integer> batches, int warmUp, int rounds)
			throws Exception {
		List<Process> processes = new ArrayList<>();
		try {
			for (Side side : sides) {
				processes.add(side.start(model));
				// One side's start must not disturb what the next measures as it loads.
				ask(processes.get(processes.size() - 1), 1);
			}
			List<double[]> medians = new ArrayList<>();
			for (int batch : batches) {
				medians.add(Turns.medians(warmUp, rounds,
						processes.stream().<Callable<Double>>map(process -> () -> ask(process, batch)).toList()));
			}
			return medians;
		}
		finally {
			processes.forEach(Process::destroyForcibly);
		}
	}

	private Process start(List<String> model) throws IOException {
		List<String> launch = this.caller.equals("python")
				? List.of(Scratch.python(), "verification/benchmarks/peer_caller.py")
				: Scratch.javaCommand(Callers.class, List.of(this.caller));
		return new ProcessBuilder(Stream.concat(launch.stream(), model.stream()).toList())
			.redirectError(ProcessBuilder.Redirect.INHERIT)
			.start();
	}

	static double number(Process process) throws IOException {
		return Double.parseDouble(Objects.requireNonNull(process.inputReader().readLine(),
				"A side has failed. If it is Python, set PYTHON to an interpreter that has TensorFlow."));
	}

	/** Gives a process a number, and returns the number that it prints after its turn. */
	static double ask(Process process, int number) throws IOException {
		process.outputWriter().append(number + "\n").flush();
		return number(process);
	}

}
