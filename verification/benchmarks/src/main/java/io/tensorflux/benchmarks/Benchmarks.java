package io.tensorflux.benchmarks;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;

import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.openjdk.jmh.util.ListStatistics;

/** Runs the named groups, or all, and prints each figure beside its target. */
public final class Benchmarks {

	static final int ROUNDS = 5;

	/** Seconds of warm-up for work that leaves the JIT compiler no core of its own. */
	private static final int BUSY_WARM_UP = 15;

	private Benchmarks() {
	}

	public static void main(String[] args) throws Exception {
		List<String> groups = (args.length > 0) ? List.of(args)
				: List.of("calls", "turns", "engines", "heavy", "loading", "functions", "streams", "http", "grpc",
						"clients", "training", "tuning", "fused", "kafka", "files", "spark", "meters", "watching",
						"overload", "fairness", "own", "scale", "swaps", "eviction");
		for (String group : groups) {
			switch (group) {
				case "calls" -> {
					compare("echo_f32, one call", "SessionFunction", 10,
							options(ModelCallBenchmark.class).param("model", "echo_f32").build());
					compare("fashion_mlp, one row", "SessionFunction", 3.5,
							options(ModelCallBenchmark.class).param("model", "fashion_mlp").build());
				}
				case "functions" -> compare("small traced function", "ConcreteFunction.call", 10,
						options(TracedCallBenchmark.class).build());
				case "eviction" -> EvictionMemory.run();
				case "engines" -> Engines.run();
				case "heavy" -> HeavyModels.run();
				case "loading" -> HeavyModels.loading();
				case "turns" -> SmallCalls.run();
				case "scale" -> Scale.run();
				case "overload" -> Overload.run();
				case "fairness" -> Fairness.run();
				case "own" -> compare("Flux, a user's function", "a plain loop", 0.8,
						options(OwnFunctionBenchmark.class).build());
				case "swaps" -> Swaps.run();
				case "http" -> HttpLoad.run();
				case "grpc" -> GrpcLoad.run();
				case "watching" -> WatchingCost.run();
				case "meters" -> MeterCost.run();
				case "kafka" -> KafkaThroughput.run();
				case "files" -> FileJob.run();
				case "spark" -> SparkThroughput.run();
				case "training" -> TrainingStep.run();
				case "tuning" -> FineTuningStep.run();
				case "fused" -> Composition.run();
				case "streams" -> {
					compare("Flux, each row", "flatMapSequential", 12,
							options(StreamBenchmark.class).warmupIterations(BUSY_WARM_UP)
								.param("beside", "flatMap")
								.build());
					compare("Flux, each row", "a bare loop of 256", 0.85,
							options(StreamBenchmark.class).warmupIterations(BUSY_WARM_UP)
								.param("beside", "loop")
								.build());
				}
				case "clients" -> {
					for (String model : List.of("fashion_mlp", "payment_risk")) {
						compare("client, " + model, "raw tensors", 1 / 1.2,
								options(ClientBenchmark.class).param("model", model).build());
					}
				}
				default ->
					throw new IllegalArgumentException("There is no group '" + group + "'. See docs/performance.md.");
			}
		}
	}

	private static ChainedOptionsBuilder options(Class<?> benchmark) {
		return new OptionsBuilder().include(benchmark.getName())
			.mode(Mode.AverageTime)
			.timeUnit(TimeUnit.MICROSECONDS)
			.forks(1)
			.warmupIterations(5)
			.warmupTime(TimeValue.seconds(1))
			.measurementIterations(3)
			.measurementTime(TimeValue.seconds(1))
			.shouldFailOnError(true)
			.verbosity(VerboseMode.SILENT);
	}

	/**
	 * We and the peer take turns, each in a new JVM, so that a slow spell of the machine
	 * hits both.
	 */
	private static void compare(String work, String peer, double target, Options options)
			throws RunnerException, IOException {
		ListStatistics ours = new ListStatistics();
		ListStatistics theirs = new ListStatistics();
		for (int round = 0; round < ROUNDS; round++) {
			for (RunResult run : new Runner(options).run()) {
				(run.getParams().getBenchmark().endsWith(".peer") ? theirs : ours)
					.addValue(run.getPrimaryResult().getStatistics().getPercentile(50));
			}
		}
		Figures.report(work, ours.getPercentile(50), peer, theirs.getPercentile(50), target);
	}

}
