package io.tensorflux.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** Runs the named groups, or all, and prints each figure beside its target. */
public final class Benchmarks {

	private static final int MINUTES_FOR_A_GROUP = 15;

	private static final Map<String, Group> GROUPS = new LinkedHashMap<>();

	static {
		GROUPS.put("models", ModelSpeed::run);
		GROUPS.put("loading", LoadCost::run);
		GROUPS.put("loops", Loops::run);
		GROUPS.put("calls", SmallCalls::run);
		GROUPS.put("ranking", Ranking::run);
		GROUPS.put("streams", StreamSpeed::run);
		GROUPS.put("keyed", KeyedSpeed::run);
		GROUPS.put("http", HttpLoad::run);
		GROUPS.put("grpc", GrpcLoad::run);
		GROUPS.put("engines", Engines::run);
		GROUPS.put("training", TrainingStep::run);
		GROUPS.put("tuning", FineTuningStep::run);
		GROUPS.put("fused", Composition::run);
		GROUPS.put("kafka", KafkaThroughput::run);
		GROUPS.put("files", FileJob::run);
		GROUPS.put("spark", SparkThroughput::run);
		GROUPS.put("explain", ExplanationSpeed::run);
		GROUPS.put("meters", MeterCost::run);
		GROUPS.put("watching", WatchingCost::run);
		GROUPS.put("bounds", BoundsCost::run);
		GROUPS.put("overload", Overload::run);
		GROUPS.put("fairness", Fairness::run);
		GROUPS.put("startup", FirstAnswer::run);
		GROUPS.put("reload", ReloadLatency::run);
		GROUPS.put("scale", Scale::run);
		GROUPS.put("swaps", Swaps::run);
		GROUPS.put("memory", SwapMemory::run);
		GROUPS.put("eviction", EvictionMemory::run);
	}

	private Benchmarks() {
	}

	public static void main(String[] args) {
		List<String> names = (args.length > 0) ? List.of(args) : List.copyOf(GROUPS.keySet());
		if (!GROUPS.keySet().containsAll(names)) {
			throw new IllegalArgumentException(
					"Not all of " + names + " are groups. Choose from " + GROUPS.keySet() + ".");
		}
		List<String> failed = new ArrayList<>();
		for (String name : names) {
			try {
				if (names.size() == 1) {
					Objects.requireNonNull(GROUPS.get(name)).run();
				}
				else {
					runApart(name);
				}
			}
			catch (Exception failure) {
				System.getLogger(Benchmarks.class.getName())
					.log(System.Logger.Level.ERROR, "The group " + name + " failed.", failure);
				failed.add(name);
			}
		}
		if (!failed.isEmpty()) {
			Figures.note("FAILED: %s", String.join(" ", failed));
		}
		// Some peers leave threads that would keep the JVM alive.
		System.exit(failed.isEmpty() ? 0 : 1);
	}

	/**
	 * A JVM for each group keeps its failure, its memory and its compiled code from the
	 * others.
	 */
	private static void runApart(String name) throws IOException, InterruptedException {
		Figures.note("== %s", name);
		long start = System.nanoTime();
		Process process = new ProcessBuilder(Scratch.javaCommand(Benchmarks.class, List.of(name))).inheritIO().start();
		if (!process.waitFor(MINUTES_FOR_A_GROUP, TimeUnit.MINUTES)) {
			process.descendants().forEach(ProcessHandle::destroyForcibly);
			process.destroyForcibly();
		}
		int status = process.waitFor();
		Figures.note("== %s took %.0f s", name, (System.nanoTime() - start) / 1e9);
		if (status != 0) {
			throw new IllegalStateException("Its JVM ended with the status " + status + ".");
		}
	}

	private interface Group {

		void run() throws Exception;

	}

}
