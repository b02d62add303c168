package io.tensorflux.benchmarks;

import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

import org.openjdk.jmh.util.ListStatistics;

/** Measures several things in turn, so that a slow spell of the machine hits all. */
final class Turns {

	private static final int MAX_WARM_SECONDS = 10;

	private static final AtomicReference<Object> KEPT = new AtomicReference<>();

	private Turns() {
	}

	/** Returns the median of each, leaving out the rounds of warm-up. */
	static double[] medians(int warmUp, int rounds, List<Callable<Double>> measurements) throws Exception {
		List<ListStatistics> results = measurements.stream().map(one -> new ListStatistics()).toList();
		for (int round = -warmUp; round < rounds; round++) {
			for (int turn = 0; turn < results.size(); turn++) {
				int index = Math.floorMod(turn + round, results.size());
				double value = measurements.get(index).call();
				if (round >= 0) {
					results.get(index).addValue(value);
				}
			}
		}
		return results.stream().mapToDouble(result -> result.getPercentile(50)).toArray();
	}

	/**
	 * Takes turns until the JVM's compilers work for less than a twentieth of a second in
	 * each second.
	 */
	static void warm(List<Callable<Double>> measurements) throws Exception {
		java.lang.management.CompilationMXBean compilers = ManagementFactory.getCompilationMXBean();
		for (int second = 0; second < MAX_WARM_SECONDS; second++) {
			long before = compilers.getTotalCompilationTime();
			for (long start = System.nanoTime(); System.nanoTime() - start < 1e9;) {
				medians(0, 1, measurements);
			}
			if (compilers.getTotalCompilationTime() - before < 50) {
				return;
			}
		}
	}

	/** Starts each turn only when the threads of the one before have come to rest. */
	static Callable<Double> inQuiet(Callable<Double> turn) {
		return () -> {
			Quiet.await();
			return turn.call();
		};
	}

	/** Returns turns that repeat a call for that long, and give its mean microseconds. */
	static Callable<Double> repeating(int millis, Supplier<?> call) {
		return () -> {
			long start = System.nanoTime();
			int calls = 0;
			for (; System.nanoTime() - start < millis * 1_000_000L; calls++) {
				keep(call.get());
			}
			return (System.nanoTime() - start) / 1e3 / calls;
		};
	}

	/** Keeps the compiler from dropping the work that made a result. */
	static void keep(Object result) {
		KEPT.setOpaque(result);
	}

	static double micros(Runnable work) {
		long start = System.nanoTime();
		work.run();
		return (System.nanoTime() - start) / 1e3;
	}

}
