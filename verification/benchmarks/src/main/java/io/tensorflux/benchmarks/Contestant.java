package io.tensorflux.benchmarks;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;

import org.openjdk.jmh.util.ListStatistics;

import io.tensorflux.GraphFunction;

/**
 * One way of calling a model in this JVM, from a Java array to a Java array.
 *
 * @param label its name in the figures
 * @param model the call
 */
record Contestant(String label, Function<Rows, float[]> model) {

	/** A live audit repeats this many of a model's first calls. */
	static final int FIRST_AUDITS = 64;

	/** Far shorter than a slow spell of the machine, so that one hits all sides. */
	private static final long TURN_NANOS = 50_000_000;

	/** With fewer, the callers' start and end would outweigh their time together. */
	private static final int LEAST_CALLS_TOGETHER = 3;

	private static final ExecutorService CALLERS = Executors.newCachedThreadPool();

	static Contestant of(String label, GraphFunction function) {
		return new Contestant(label, rows -> function.call(rows.forTensorflux()).single().toFloatArray());
	}

	/** Calls for one turn, and returns the median microseconds of a call. */
	double alone(Rows rows) {
		ListStatistics micros = new ListStatistics();
		for (long begin = System.nanoTime(); System.nanoTime() - begin < TURN_NANOS;) {
			micros.addValue(Turns.micros(() -> Turns.keep(this.model.apply(rows))));
		}
		return micros.getPercentile(50);
	}

	/**
	 * Returns turns in which that many threads call at once. Each gives its microseconds
	 * divided by its calls, and sets the number of calls in the next.
	 */
	Callable<Double> together(Rows rows, int callers) {
		AtomicLong calls = new AtomicLong(LEAST_CALLS_TOGETHER);
		return () -> {
			long total = calls.get() * callers;
			AtomicLong left = new AtomicLong(total);
			Runnable caller = () -> {
				while (left.getAndDecrement() > 0) {
					Turns.keep(this.model.apply(rows));
				}
			};
			double micros = Turns.micros(() -> Stream.generate(() -> CompletableFuture.runAsync(caller, CALLERS))
				.limit(callers)
				.toList()
				.forEach(CompletableFuture::join));
			calls.set(Math.max(LEAST_CALLS_TOGETHER, Math.round(calls.get() * TURN_NANOS / 1e3 / micros)));
			return micros / total;
		};
	}

}
