package io.tensorflux.internal.optimize;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

import org.tensorflow.ndarray.Shape;

import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.SessionCall;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.MadeUpInputs;
import io.tensorflux.spi.OutputSize;

/**
 * Compares a rewritten graph with the original: on its answers to some rows, and on its
 * time for the first of them.
 */
final class Trial {

	private static final int MAX_SAMPLES = 8;

	/**
	 * What is tried for a length that the signature leaves open. Some networks need a
	 * picture of a certain size.
	 */
	private static final List<Long> OPEN_LENGTHS = List.of(32L, 224L, 1L);

	private static final long MAX_MADE_UP_VALUES = 4 << 20;

	private static final long MAX_OUTPUT_BYTES = 16 << 20;

	private static final Duration TIMEOUT = Duration.ofSeconds(10);

	/** Timing goes on for this long, or for {@link #MAX_ROUNDS} turns of each graph. */
	private static final long TIMING_NANOS = 60_000_000;

	private static final int MAX_ROUNDS = 20;

	/**
	 * A graph that seems slower gets this many turns, since the machine may only have
	 * been busy.
	 */
	private static final int ROUNDS_IF_SLOWER = 6;

	private static final CallControl CONTROL = new CallControl() {

		@Override
		public Duration timeLimit() {
			return TIMEOUT;
		}

		@Override
		public void beforeCopy(OutputSize output) {
			if (output.heapBytes() > MAX_OUTPUT_BYTES) {
				throw new TfException(StatusCode.RESOURCE_EXHAUSTED, "The answer is too large to compare.", "");
			}
		}

	};

	private final List<List<Tensor>> rows = new ArrayList<>();

	private final List<List<Tensor>> answers = new ArrayList<>();

	private Trial() {
	}

	/**
	 * Runs the original on the samples, or else on a made-up row. Returns nothing if it
	 * answers none.
	 */
	static Optional<Trial> of(SessionCall original, OptimizedCall.Limits limits, List<List<Tensor>> samples,
			Set<String> ops) {
		Trial trial = new Trial();
		samples.stream().filter(limits::allow).limit(MAX_SAMPLES).forEach(sample -> trial.record(original, sample));
		Set<List<Tensor>> tried = new HashSet<>();
		for (long length : OPEN_LENGTHS) {
			if (trial.rows.isEmpty()) {
				madeUp(limits.arguments(), length, ops).filter(limits::allow)
					.filter(tried::add)
					.ifPresent(row -> trial.record(original, row));
			}
		}
		return trial.rows.isEmpty() ? Optional.empty() : Optional.of(trial);
	}

	/** Returns how far the answers of a call are from the original's, at worst. */
	double deviation(SessionCall call) {
		double worst = 0;
		for (int row = 0; row < this.rows.size(); row++) {
			List<Tensor> actual = call.call(List.of(this.rows.get(row)), CONTROL);
			for (int i = 0; i < actual.size(); i++) {
				worst = Math.max(worst, deviation(this.answers.get(row).get(i), actual.get(i)));
			}
		}
		return worst;
	}

	/**
	 * Returns the best time of one call divided by that of another. Both must have run
	 * before.
	 */
	double speedUp(SessionCall before, SessionCall after) {
		long bestBefore = Long.MAX_VALUE;
		long bestAfter = Long.MAX_VALUE;
		long end = System.nanoTime() + TIMING_NANOS;
		for (int round = 0; round < MAX_ROUNDS
				&& (System.nanoTime() - end < 0 || (bestAfter >= bestBefore && round < ROUNDS_IF_SLOWER)); round++) {
			bestBefore = Math.min(bestBefore, nanos(before));
			bestAfter = Math.min(bestAfter, nanos(after));
		}
		return (double) bestBefore / bestAfter;
	}

	private long nanos(SessionCall call) {
		long start = System.nanoTime();
		call.call(List.of(this.rows.get(0)), CONTROL);
		return System.nanoTime() - start;
	}

	private void record(SessionCall original, List<Tensor> row) {
		try {
			this.answers.add(original.call(List.of(row), CONTROL));
			this.rows.add(row);
		}
		catch (ClosedException closed) {
			throw closed;
		}
		catch (TfException refused) {
			// A model may refuse a row for good reason. Then there is nothing to compare.
		}
	}

	/**
	 * For floats it is the largest difference as a share of the largest value. Otherwise
	 * it is the share of values that differ.
	 */
	private static double deviation(Tensor expected, Tensor actual) {
		if (expected.equals(actual)) {
			return 0;
		}
		if (!expected.shape().equals(actual.shape())) {
			return Double.POSITIVE_INFINITY;
		}
		Tensor wanted = expected.reshape(expected.size());
		Tensor found = actual.reshape(actual.size());
		if (!expected.type().isFloating()) {
			return IntStream.range(0, wanted.size()).filter(i -> !wanted.row(i).equals(found.row(i))).count()
					/ (double) wanted.size();
		}
		double[] a = wanted.toDoubleArray();
		double[] b = found.toDoubleArray();
		double largest = Arrays.stream(a).filter(Double::isFinite).map(Math::abs).max().orElse(0);
		return IntStream.range(0, a.length)
			.filter(i -> Double.compare(a[i], b[i]) != 0 && a[i] != b[i])
			.mapToDouble(i -> Double.isFinite(a[i] - b[i]) ? Math.abs(a[i] - b[i]) / largest : Double.POSITIVE_INFINITY)
			.max()
			.orElse(0);
	}

	/** Floats and bytes are random, since zeros would hide a wrong weight. */
	private static Optional<List<Tensor>> madeUp(List<TensorSpec> arguments, long openLength, Set<String> ops) {
		List<TensorSpec> specs = new ArrayList<>();
		for (TensorSpec argument : arguments) {
			long[] dims = argument.shape().isUnknown() ? new long[] { 1 } : argument.shape().asArray();
			Arrays.setAll(dims, axis -> (dims[axis] >= 0) ? dims[axis] : ((axis == 0) ? 1 : openLength));
			if (argument.type() == null
					|| Arrays.stream(dims).asDoubleStream().reduce(1, (a, b) -> a * b) > MAX_MADE_UP_VALUES) {
				return Optional.empty();
			}
			specs.add(new TensorSpec(argument.name(), argument.type(), Shape.of(dims)));
		}
		Random random = new Random(1);
		return Optional.of(MadeUpInputs.of(specs, ops).values().stream().map(zeros -> {
			boolean bytes = zeros.type() == DType.UINT8;
			return (bytes || zeros.type().isFloating())
					? Tensor.of(random.doubles(zeros.size(), 0, bytes ? 256 : 1).toArray(), zeros.shape().asArray())
						.cast(zeros.type())
					: zeros;
		}).toList());
	}

}
