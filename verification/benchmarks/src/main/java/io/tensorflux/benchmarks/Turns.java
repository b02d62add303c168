package io.tensorflux.benchmarks;

import java.util.List;
import java.util.concurrent.Callable;

import org.openjdk.jmh.util.ListStatistics;

/** Measures several things in turn, so that a slow spell of the machine hits all. */
final class Turns {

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

	static double micros(Runnable work) {
		long start = System.nanoTime();
		work.run();
		return (System.nanoTime() - start) / 1e3;
	}

}
