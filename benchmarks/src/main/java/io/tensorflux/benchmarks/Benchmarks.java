package io.tensorflux.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the named groups, or all, and prints each figure beside its target. */
public final class Benchmarks {

	private Benchmarks() {
	}

	public static void main(String[] args) throws Exception {
		List<String> groups = (args.length > 0) ? List.of(args) : List.of("calls", "functions", "eviction");
		for (String group : groups) {
			switch (group) {
				case "calls" -> {
					compare("echo_f32, one call", "SessionFunction", 10, options(ModelCallBenchmark.class).param("model", "echo_f32").build());
					compare("fashion_mlp, one row", "SessionFunction", 2.5, options(ModelCallBenchmark.class).param("model", "fashion_mlp").build());
				}
				case "functions" -> compare("small traced function", "ConcreteFunction.call", 10, options(TracedCallBenchmark.class).build());
				case "eviction" -> EvictionMemory.run();
				default -> throw new IllegalArgumentException("There is no group '" + group + "'. See docs/performance.md.");
			}
		}
	}

	static void report(String work, double ours, String peer, double theirs, double target) {
		System.out.printf(Locale.ROOT, "%-28s %8.1f us   %-22s %8.1f us   %5.1fx (target %.1fx, %s)%n", work, ours, peer, theirs, theirs / ours, target, (theirs / ours >= target) ? "met" : "MISSED");
	}

	private static ChainedOptionsBuilder options(Class<?> benchmark) {
		return new OptionsBuilder().include(benchmark.getName()).mode(Mode.AverageTime).timeUnit(TimeUnit.MICROSECONDS).forks(1)
			.warmupIterations(8).warmupTime(TimeValue.seconds(1)).measurementIterations(7).measurementTime(TimeValue.seconds(1)).shouldFailOnError(true).verbosity(VerboseMode.SILENT);
	}

	private static void compare(String work, String peer, double target, Options options) throws RunnerException {
		Map<Boolean, Double> medians = new Runner(options).run().stream().collect(Collectors.toMap(run -> run.getParams().getBenchmark().endsWith(".peer"), run -> run.getPrimaryResult().getStatistics().getPercentile(50)));
		report(work, Objects.requireNonNull(medians.get(false)), peer, Objects.requireNonNull(medians.get(true)), target);
	}
}
