package io.tensorflux.benchmarks;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

import io.tensorflux.kafka.JavaProcess;

/**
 * Loads a server on loopback with wrk, one row of {@code fashion_mlp} a request.
 * <p>
 * Pixels have four decimal places, and longer numbers would parse more slowly.
 */
final class Wrk {

	private static final int MAX_WARM_ROUNDS = 15;

	private static final int WARM_SECONDS = 4;

	private static final int TURN_SECONDS = 2;

	private final Path script;

	Wrk(Scratch scratch) throws IOException {
		this.script = Files.writeString(scratch.folder.resolve("post.lua"),
				"""
						wrk.method = "POST"
						wrk.headers["Content-Type"] = "application/json"
						wrk.body = '{"instances":[%s]}'
						function done(summary, latency)
						  local errors = summary.errors
						  print("RESULT", summary.duration / summary.requests, latency:percentile(50), latency:percentile(99), errors.status + errors.timeout + errors.connect)
						end
						"""
					.formatted(Scratch.row()));
	}

	/** Loads the ports in turn, and returns the median of each figure for each. */
	List<Load> medians(List<Integer> ports, int connections, int rounds, int seconds) throws IOException {
		Map<Integer, List<Load>> loads = new LinkedHashMap<>();
		for (int round = 0; round < rounds; round++) {
			for (int port : ports) {
				loads.computeIfAbsent(port, key -> new ArrayList<>())
					.add(run(port, "fashion_mlp", connections, seconds));
			}
		}
		return loads.values()
			.stream()
			.map(runs -> new Load(median(runs, Load::each), median(runs, Load::median), median(runs, Load::p99)))
			.toList();
	}

	private static double median(List<Load> runs, ToDoubleFunction<Load> figure) {
		return runs.stream().mapToDouble(figure).sorted().toArray()[runs.size() / 2];
	}

	Load run(int port, String model, int connections, int seconds) throws IOException {
		Process wrk = new ProcessBuilder("wrk", "-t1", "-c" + connections, "-d" + seconds, "--timeout", "20", "-s",
				this.script.toString(), "http://127.0.0.1:" + port + "/v1/models/" + model + ":predict")
			.redirectErrorStream(true)
			.start();
		String output = new String(wrk.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
		if (!output.strip().endsWith("\t0")) {
			throw new IllegalStateException("Requests failed:\n" + output);
		}
		double[] figures = Arrays.stream(output.substring(output.indexOf("RESULT")).strip().split("\t", -1))
			.skip(1)
			.mapToDouble(Double::parseDouble)
			.toArray();
		return new Load(figures[0], figures[1], figures[2]);
	}

	/**
	 * What one run measured, in microseconds.
	 *
	 * @param each the time divided by the requests
	 * @param median the median latency
	 * @param p99 the 99th percentile of latency
	 */
	record Load(double each, double median, double p99) {
	}

	/**
	 * Loads a JVM until its compilers work for less than a fiftieth of the time, or for a
	 * minute. Each kind of load needs this, since it takes other paths.
	 */
	void warm(JavaProcess server, int port, int connections, String... models) throws IOException {
		double before = -1;
		double now = compilingSeconds(server);
		for (int round = 0; round < MAX_WARM_ROUNDS && now - before > WARM_SECONDS / 50.0; round++) {
			// As when measuring, connections come and go.
			for (int seconds = 0; seconds < WARM_SECONDS; seconds += TURN_SECONDS) {
				run(port, models[seconds / TURN_SECONDS % models.length], connections, TURN_SECONDS);
			}
			before = now;
			now = compilingSeconds(server);
		}
		if (now - before > WARM_SECONDS / 50.0) {
			Figures.note("After the warm-up, the compilers of the server on port %d still work for %.0f%% of the time.",
					port, 100 * (now - before) / WARM_SECONDS);
		}
	}

	private static double compilingSeconds(JavaProcess server) throws IOException {
		Process jstat = new ProcessBuilder(Path.of(JavaProcess.JAVA).resolveSibling("jstat").toString(),
				"-J-Duser.language=en", "-compiler", Long.toString(server.pid()))
			.start();
		return Double.parseDouble(jstat.inputReader().lines().toList().get(1).strip().split("\\s+", -1)[3]);
	}

}
