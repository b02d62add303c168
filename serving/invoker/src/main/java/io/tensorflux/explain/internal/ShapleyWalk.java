package io.tensorflux.explain.internal;

import java.util.Arrays;
import java.util.SplittableRandom;

import io.tensorflux.InvalidInputException;

/**
 * The mixtures that give Shapley values, as a walk that starts at the baseline. Each step
 * flips one feature between the baseline's value and the row's, so a mixture costs no
 * more to make than a copy of the one before.
 * <p>
 * With few features the walk is a Gray code, which visits every mixture once. With more,
 * it goes to the row in a random order of the features, and back in the same order. The
 * way back samples the reverse order, which cancels the error from all interactions of
 * two features. Each such round adds up to the row's value less the baseline's.
 */
final class ShapleyWalk {

	/** The most mixtures that one explanation runs. */
	static final int BUDGET = 4096;

	private static final int MAX_EXACT = 12;

	/** An error can be estimated only from two rounds or more. */
	private static final int MAX_FEATURES = BUDGET / 4;

	private static final long SEED = 1;

	/** The feature that each step flips. */
	final int[] flips;

	private final int features;

	ShapleyWalk(int features) {
		if (features > MAX_FEATURES) {
			throw new InvalidInputException("The row differs from the baseline in %s features, and the limit is %s."
				.formatted(features, MAX_FEATURES), "Give a baseline that is closer to the row.");
		}
		this.features = features;
		this.flips = isExact() ? grayCode(features) : rounds(features);
	}

	private static int[] grayCode(int features) {
		int[] flips = new int[(1 << features) - 1];
		Arrays.setAll(flips, step -> Integer.numberOfTrailingZeros(step + 1));
		return flips;
	}

	private static int[] rounds(int features) {
		int[] flips = new int[BUDGET - BUDGET % (2 * features)];
		SplittableRandom random = new SplittableRandom(SEED);
		for (int start = 0; start < flips.length; start += 2 * features) {
			for (int feature = 0; feature < features; feature++) {
				int place = start + random.nextInt(feature + 1);
				flips[start + feature] = flips[place];
				flips[place] = feature;
			}
			System.arraycopy(flips, start, flips, start + features, features);
		}
		return flips;
	}

	boolean isExact() {
		return this.features <= MAX_EXACT;
	}

	/**
	 * Returns each feature's share. Where the walk passes the row or the baseline, their
	 * own values count, since a batch may round otherwise and the shares must add up.
	 * @param values the function's value after each step
	 */
	Shares shares(double[] values, double ofBaseline, double ofRow) {
		return isExact() ? exact(values, ofBaseline, ofRow) : sampled(values, ofBaseline, ofRow);
	}

	private Shares exact(double[] values, double ofBaseline, double ofRow) {
		double[] byMixture = new double[1 << this.features];
		for (int step = 1; step < byMixture.length; step++) {
			byMixture[step ^ (step >> 1)] = values[step - 1];
		}
		byMixture[0] = ofBaseline;
		byMixture[byMixture.length - 1] = ofRow;
		// The chance that a feature comes right after a given set of that many others.
		double[] weights = new double[this.features];
		for (int others = 0; others < weights.length; others++) {
			weights[others] = (others == 0) ? 1.0 / this.features
					: weights[others - 1] * others / (this.features - others);
		}
		double[] shares = new double[this.features];
		for (int mixture = 1; mixture < byMixture.length; mixture++) {
			double weight = weights[Integer.bitCount(mixture) - 1];
			for (int rest = mixture; rest != 0; rest &= rest - 1) {
				shares[Integer.numberOfTrailingZeros(rest)] += weight
						* (byMixture[mixture] - byMixture[mixture ^ Integer.lowestOneBit(rest)]);
			}
		}
		return new Shares(shares, new double[this.features]);
	}

	private Shares sampled(double[] values, double ofBaseline, double ofRow) {
		int rounds = this.flips.length / (2 * this.features);
		double[] means = new double[this.features];
		double[] squares = new double[this.features];
		for (int round = 0; round < rounds; round++) {
			double there = ofBaseline;
			double back = ofRow;
			for (int place = 0; place < this.features; place++) {
				int step = 2 * this.features * round + place;
				boolean last = place == this.features - 1;
				double nextThere = last ? ofRow : values[step];
				double nextBack = last ? ofBaseline : values[step + this.features];
				double gain = ((nextThere - there) + (back - nextBack)) / 2;
				int feature = this.flips[step];
				double deviation = gain - means[feature];
				means[feature] += deviation / (round + 1);
				squares[feature] += deviation * (gain - means[feature]);
				there = nextThere;
				back = nextBack;
			}
		}
		return new Shares(means, Arrays.stream(squares).map(sum -> Math.sqrt(sum / (rounds - 1) / rounds)).toArray());
	}

	/** Each feature's Shapley value, and its standard error. */
	@SuppressWarnings("ArrayRecordComponent")
	record Shares(double[] values, double[] errors) {
	}

}
