package io.tensorflux.repository.internal;

import java.util.Arrays;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

import io.tensorflux.Tensor;

/** Compares two answers that should be the same but for float rounding. */
public final class TensorComparison {

	/**
	 * Products round differently with the batch and the processor, by about this share of
	 * an output's largest value.
	 */
	public static final double TOLERANCE = 1e-4;

	private TensorComparison() {
	}

	/**
	 * Says where they first differ. Floats may differ by a share of the largest expected
	 * value, a hundred times more if they have 16 bits.
	 */
	public static Optional<String> difference(Tensor expected, Tensor actual, double tolerance) {
		if (expected.isRagged() && actual.rank() > 0 && expected.dim(0) == actual.dim(0)) {
			return IntStream.range(0, expected.dim(0))
				.mapToObj(row -> difference(expected.row(row), actual.row(row), tolerance)
					.map(text -> "in row " + row + ", " + text))
				.flatMap(Optional::stream)
				.findFirst();
		}
		if (expected.type() != actual.type() || !expected.shape().equals(actual.shape())) {
			return Optional
				.of("it is %s%s, not %s%s".formatted(actual.type(), actual.shape(), expected.type(), expected.shape()));
		}
		Tensor wanted = expected.reshape(expected.size());
		Tensor found = actual.reshape(actual.size());
		IntPredicate differs = i -> !wanted.row(i).equals(found.row(i));
		if (expected.type().isFloating()) {
			double[] a = wanted.toDoubleArray();
			double[] b = found.toDoubleArray();
			double slack = ((expected.type().byteSize() == 2) ? 100 : 1) * tolerance
					* Arrays.stream(a).filter(Double::isFinite).map(Math::abs).max().orElse(0);
			differs = i -> Double.compare(a[i], b[i]) != 0 && !(Math.abs(a[i] - b[i]) <= slack);
		}
		return IntStream.range(0, expected.equals(actual) ? 0 : wanted.size())
			.filter(differs)
			.mapToObj(i -> "element %s is %s, not %s".formatted(i, value(found, i), value(wanted, i)))
			.findFirst();
	}

	private static String value(Tensor flat, int index) {
		return flat.row(index).toString().replaceFirst("^\\S+ ", "");
	}

}
