package io.tensorflux.internal.support;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

import io.tensorflux.Tensor;

/**
 * Measures how far an answer is from the one that was expected. It is the one place that
 * says when two answers are the same. Another shape, or a NaN or an infinity on one side
 * only, is infinitely far.
 */
@FunctionalInterface
public interface AnswerComparison {

	/** Compares the output of that index. Both tensors have the same shape. */
	double deviation(int output, Tensor expected, Tensor actual);

	/** Learns from the saved graph's answer to a real call, on one thread only. */
	default void learn(List<Tensor> answer) {
	}

	/** Returns the largest deviation of any output. */
	default double deviation(List<Tensor> expected, List<Tensor> actual) {
		return IntStream.range(0, expected.size()).mapToDouble(i -> {
			if (!expected.get(i).shape().equals(actual.get(i).shape())) {
				return Double.POSITIVE_INFINITY;
			}
			return expected.get(i).equals(actual.get(i)) ? 0 : deviation(i, expected.get(i), actual.get(i));
		}).max().orElse(0);
	}

	/**
	 * Judges each float by its own size, and wants all other values to be equal.
	 * @param answers some of the saved graph's answers, which show what sizes are usual
	 */
	static AnswerComparison elementByElement(List<List<Tensor>> answers) {
		List<UsualSizes> sizes = IntStream.range(0, answers.get(0).size())
			.mapToObj(output -> new UsualSizes(answers.stream().map(answer -> answer.get(output)).toList()))
			.toList();
		return new AnswerComparison() {

			@Override
			public double deviation(int output, Tensor expected, Tensor actual) {
				return expected.type().isFloating() ? sizes.get(output).deviation(expected, actual)
						: Double.POSITIVE_INFINITY;
			}

			@Override
			public void learn(List<Tensor> answer) {
				IntStream.range(0, answer.size()).forEach(output -> sizes.get(output).learn(answer.get(output)));
			}

		};
	}

	/**
	 * Measures as a model's {@code tolerance} is stated: floats as a share of the
	 * output's largest value, and other values by the share of them that changed.
	 * @param countsChanges whether values that are not floats count at all
	 */
	static AnswerComparison byLargestValue(boolean countsChanges) {
		return (output, expected, actual) -> {
			DoubleStream shares = Arrays.stream(sharesOfLargest(expected, actual, 0));
			return expected.type().isFloating() ? shares.max().orElse(0)
					: shares.filter(share -> countsChanges && share > 0).count() / (double) expected.size();
		};
	}

	/**
	 * Says where two answers first differ by more than that share of the largest expected
	 * value. Floats of 16 bits may differ a hundred times as much. It quotes no value,
	 * since an answer may be a real caller's.
	 */
	static Optional<String> difference(Tensor expected, Tensor actual, double tolerance) {
		return difference(expected, actual, ((expected.type().byteSize() == 2) ? 100 : 1) * tolerance, 0);
	}

	/**
	 * Says where two answers first differ by more than that share of the largest expected
	 * value, or of {@code leastSize} if that is larger. All floats have the same limit.
	 */
	static Optional<String> difference(Tensor expected, Tensor actual, double limit, double leastSize) {
		if (expected.isRagged() && actual.rank() > 0 && expected.dim(0) == actual.dim(0)) {
			return IntStream.range(0, expected.dim(0))
				.mapToObj(row -> difference(expected.row(row), actual.row(row), limit, leastSize)
					.map(text -> "in row " + row + ", " + text))
				.flatMap(Optional::stream)
				.findFirst();
		}
		if (expected.type() != actual.type() || !expected.shape().equals(actual.shape())) {
			return Optional
				.of("it is %s%s, not %s%s".formatted(actual.type(), actual.shape(), expected.type(), expected.shape()));
		}
		double[] shares = expected.equals(actual) ? new double[0] : sharesOfLargest(expected, actual, leastSize);
		return IntStream.range(0, shares.length)
			.filter(i -> shares[i] > Math.min(limit, Double.MAX_VALUE))
			.mapToObj(i -> "element " + i + " " + change(expected, actual, i, shares[i]))
			.findFirst();
	}

	private static String change(Tensor expected, Tensor actual, int index, double share) {
		if (ErrorText.logsValues()) {
			return "is " + element(actual, index) + ", not " + element(expected, index);
		}
		return Double.isFinite(share) ? String.format(Locale.ROOT, "differs by %.1e of the largest value", share)
				: "differs";
	}

	private static String element(Tensor tensor, int index) {
		return tensor.reshape(-1).row(index).toString().replaceFirst("^\\S+ ", "");
	}

	/** Returns how far each element has moved. Any change counts unless it is a float. */
	private static double[] sharesOfLargest(Tensor expected, Tensor actual, double leastSize) {
		if (!expected.type().isFloating()) {
			Tensor wanted = expected.reshape(-1);
			Tensor found = actual.reshape(-1);
			return IntStream.range(0, wanted.size())
				.mapToDouble(i -> wanted.row(i).equals(found.row(i)) ? 0 : Double.POSITIVE_INFINITY)
				.toArray();
		}
		double[] wanted = expected.toDoubleArray();
		double[] found = actual.toDoubleArray();
		double largest = Arrays.stream(wanted).filter(Double::isFinite).map(Math::abs).reduce(leastSize, Math::max);
		return IntStream.range(0, wanted.length).mapToDouble(i -> share(wanted[i], found[i], largest)).toArray();
	}

	private static double share(double wanted, double found, double size) {
		if (wanted == found || (Double.isNaN(wanted) && Double.isNaN(found))) {
			return 0;
		}
		return Double.isFinite(wanted - found) ? Math.abs(wanted - found) / size : Double.POSITIVE_INFINITY;
	}

	/**
	 * How large the values at each place of an output's last axis usually are.
	 * <p>
	 * A sum that cancels to nearly zero keeps the rounding of its terms, so it cannot be
	 * judged by its own size alone. A value therefore counts as at least a tenth of what
	 * is usual at its place. The median of its row may raise that, but only so far that a
	 * probability is never judged by the prices beside it.
	 */
	final class UsualSizes {

		private static final double LEAST_SHARE = 0.1;

		private static final double MOST_RAISED_BY_ROW = 1000;

		/** Zero where nothing is known. It has one element if the width varies. */
		private final double[] inTrial;

		/** The usual sizes in real calls, which may be far smaller than made-up ones. */
		private final double[] inRealCalls;

		private int realCalls;

		private UsualSizes(List<Tensor> answers) {
			List<Tensor> floats = answers.stream()
				.filter(answer -> answer.type().isFloating() && answer.size() > 0)
				.toList();
			int[] widths = floats.stream().mapToInt(UsualSizes::width).distinct().toArray();
			int places = (widths.length == 1) ? widths[0] : 1;
			List<double[]> means = floats.stream().map(answer -> means(answer.toDoubleArray(), places)).toList();
			this.inRealCalls = new double[places];
			this.inTrial = IntStream.range(0, places)
				.mapToDouble(place -> median(means.stream().mapToDouble(mean -> mean[place])))
				.toArray();
		}

		private void learn(Tensor answer) {
			if (answer.type().isFloating() && answer.size() > 0) {
				double[] means = means(answer.toDoubleArray(), this.inRealCalls.length);
				this.realCalls++;
				Arrays.setAll(this.inRealCalls,
						place -> this.inRealCalls[place] + (means[place] - this.inRealCalls[place]) / this.realCalls);
			}
		}

		private double usual(int place) {
			double real = this.inRealCalls[place];
			return (real > 0) ? Math.min(real, this.inTrial[place]) : this.inTrial[place];
		}

		private double deviation(Tensor expected, Tensor actual) {
			double[] wanted = expected.toDoubleArray();
			double[] found = actual.toDoubleArray();
			int width = width(expected);
			double worst = 0;
			for (int start = 0; start < wanted.length; start += width) {
				double row = median(Arrays.stream(wanted, start, start + width));
				for (int i = start; i < start + width; i++) {
					double place = usual(i % this.inTrial.length);
					double typical = (place > 0) ? Math.max(place, Math.min(row, MOST_RAISED_BY_ROW * place)) : row;
					double size = Math.max(Math.abs(wanted[i]), LEAST_SHARE * typical);
					worst = Math.max(worst, share(wanted[i], found[i], size));
				}
			}
			return worst;
		}

		private static int width(Tensor answer) {
			return (answer.rank() < 2) ? 1 : answer.dim(answer.rank() - 1);
		}

		private static double[] means(double[] values, int places) {
			double[] means = new double[places];
			for (int i = 0; i < values.length; i++) {
				means[i % places] += Math.abs(values[i]) * places / values.length;
			}
			return means;
		}

		/** Returns the lower median of the finite sizes above zero, or else zero. */
		private static double median(DoubleStream values) {
			double[] sizes = values.map(Math::abs).filter(size -> size > 0 && Double.isFinite(size)).sorted().toArray();
			return (sizes.length > 0) ? sizes[(sizes.length - 1) / 2] : 0;
		}

	}

}
