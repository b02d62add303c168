package io.tensorflux.protocol.internal;

import java.util.Comparator;
import java.util.Locale;
import java.util.PriorityQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;

/**
 * Triton's classification extension: an output's largest values, each as the text
 * {@code value:index}.
 */
final class TopClasses {

	/** Each becomes a string on the heap. */
	private static final int MAX_RESULTS = 100_000;

	private TopClasses() {
	}

	static Tensor of(String name, Tensor scores, int count, boolean hasBatchAxis) {
		if (!scores.type().isFloating() && !scores.type().isInteger()) {
			throw new InvalidInputException("The output '" + name + "' is " + scores.type()
					+ ", so the parameter classification does not apply to it.", "Use it on numbers.");
		}
		boolean byRow = hasBatchAxis && scores.rank() > 0;
		int rows = byRow ? scores.dim(0) : 1;
		int width = (rows == 0) ? 0 : scores.size() / rows;
		int kept = Math.min(count, width);
		if ((long) rows * kept > MAX_RESULTS) {
			throw new InvalidInputException(
					"The parameter classification asks for more than " + MAX_RESULTS + " results.",
					"Ask for fewer, or for the plain output.");
		}
		double[] values = scores.cast(DType.FLOAT64).toDoubleArray();
		String[] texts = IntStream.range(0, rows)
			.boxed()
			.flatMap(row -> largest(values, row * width, width, kept)
				.map(index -> text(scores, values, row * width + index) + ":" + index))
			.toArray(String[]::new);
		return Tensor.of(texts).reshape(byRow ? new long[] { rows, kept } : new long[] { kept });
	}

	/** Returns the indices of a row's largest values. Of equal ones, the first wins. */
	private static Stream<Integer> largest(double[] values, int from, int width, int count) {
		Comparator<Integer> best = Comparator.<Integer>comparingDouble(index -> -values[from + index])
			.thenComparing(Comparator.naturalOrder());
		PriorityQueue<Integer> kept = new PriorityQueue<>(best.reversed());
		for (int index = 0; index < width; index++) {
			kept.add(index);
			if (kept.size() > count) {
				kept.remove();
			}
		}
		return kept.stream().sorted(best);
	}

	/** Triton prints a float with six places. */
	private static String text(Tensor scores, double[] values, int index) {
		return scores.type().isFloating() ? String.format(Locale.ROOT, "%f", values[index])
				: Long.toString(scores.reshape(-1).row(index).toLong());
	}

}
