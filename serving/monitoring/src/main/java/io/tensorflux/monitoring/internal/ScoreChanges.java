package io.tensorflux.monitoring.internal;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;

import io.tensorflux.DType;
import io.tensorflux.Tensor;

/**
 * How the scores of two versions differ on their own scale, over all rows so far.
 * <p>
 * A row on its own does not show that scale. A fraud score may be 0.002 or 0.02, which is
 * far within any tolerance for a probability, and yet the difference is all that the
 * model is for. So each output is judged by how much of its total has moved, and each
 * score by whether it still puts the rows in the same order.
 */
final class ScoreChanges {

	/** In wider rows, the places are not judged one by one. */
	private static final int MAX_PLACES = 32;

	/** The order is compared on this many rows, drawn evenly from all. */
	private static final int SAMPLED_ROWS = 512;

	/** Scores that are closer than this share of their size have no order to keep. */
	private static final double ROUNDING = 1e-4;

	/** Of several classes, one that never scores this much has not come up. */
	private static final double LEAST_CLASS_SCORE = 1e-3;

	/**
	 * A class is measured against at least this share of the second most common one's
	 * total. The scores of a class that the traffic lacks are noise.
	 */
	private static final double LEAST_CLASS_SHARE = 0.05;

	/** Fewer changed flags than this may just be rows near the threshold. */
	private static final int LEAST_CHANGED_FLAGS = 10;

	private static final Set<DType> UNORDERED = Set.of(DType.STRING, DType.COMPLEX64, DType.COMPLEX128);

	private final Map<String, Output> outputs = new HashMap<>();

	/** Adds both versions' values of one output, which have the same type. */
	void add(String output, Tensor before, Tensor after) {
		if (UNORDERED.contains(before.type()) || !before.shape().equals(after.shape())) {
			return;
		}
		double[] old = RowValues.flat(before);
		double[] changed = RowValues.flat(after);
		if (old.length == changed.length && old.length > 0) {
			int width = (before.isRagged() || before.rank() == 0) ? 0 : old.length / before.dim(0);
			this.outputs.computeIfAbsent(output, name -> new Output(before.type().isFloating(), width))
				.add(old, changed, width);
		}
	}

	/**
	 * Returns the largest share of an output's or a score's total that has moved. Half or
	 * twice the scores give 0.5, and zeros give 1.
	 */
	double scoreChange() {
		return this.outputs.values().stream().mapToDouble(Output::scoreChange).max().orElse(0);
	}

	/**
	 * Returns the largest share of pairs of rows that a score puts in the other order. A
	 * new tie counts half, so a constant and a random score both give 0.5. A pair weighs
	 * as the root of its gap, because any retraining reorders the rows that a model is
	 * sure of.
	 */
	double rankChange() {
		return this.outputs.values().stream().mapToDouble(Output::rankChange).max().orElse(0);
	}

	private static final class Output {

		private final boolean floating;

		private final Totals all = new Totals();

		/** One for each place in a row. There are none if rows are wide or vary. */
		private List<Score> places;

		Output(boolean floating, int width) {
			this.floating = floating;
			this.places = Stream.generate(Score::new).limit((floating && width <= MAX_PLACES) ? width : 0).toList();
		}

		void add(double[] old, double[] changed, int width) {
			this.places = (width == this.places.size()) ? this.places : List.of();
			for (int i = 0; i < old.length; i++) {
				// A NaN on one side makes its row differ, which is counted elsewhere.
				if (Double.isFinite(old[i] - changed[i])) {
					this.all.add(old[i], changed[i]);
					if (!this.places.isEmpty()) {
						this.places.get(i % width).add(old[i], changed[i]);
					}
				}
			}
		}

		double scoreChange() {
			boolean flags = this.all.least >= 0 && this.all.largest <= 1 && this.all.moved >= LEAST_CHANGED_FLAGS;
			double least = leastTotal();
			return scores().mapToDouble(score -> score.totals.change(least))
				.reduce((this.floating || flags) ? this.all.change(0) : 0, Math::max);
		}

		double rankChange() {
			double least = leastTotal();
			return scores().filter(score -> score.totals.size >= least).mapToDouble(Score::rankChange).max().orElse(0);
		}

		private double leastTotal() {
			double[] totals = this.places.stream().mapToDouble(place -> place.totals.size).sorted().toArray();
			return (totals.length > 1) ? LEAST_CLASS_SHARE * totals[totals.length - 2] : 0;
		}

		/**
		 * In a row with both signs, as an embedding has, no place is a score by itself.
		 */
		private Stream<Score> scores() {
			return this.places.stream()
				.filter(place -> this.places.size() == 1 || (this.all.least >= 0
						&& (this.places.size() == 2 || place.totals.largest >= LEAST_CLASS_SCORE)));
		}

	}

	private static final class Totals {

		double moved;

		double size;

		double least;

		double largest;

		void add(double old, double changed) {
			this.moved += Math.abs(changed - old);
			this.size += Math.max(Math.abs(old), Math.abs(changed));
			this.least = Math.min(this.least, Math.min(old, changed));
			this.largest = Math.max(this.largest, Math.max(old, changed));
		}

		double change(double leastSize) {
			return (this.size > 0) ? Math.min(1, this.moved / Math.max(this.size, leastSize)) : 0;
		}

	}

	private static final class Score {

		final Totals totals = new Totals();

		private final double[] before = new double[SAMPLED_ROWS];

		private final double[] after = new double[SAMPLED_ROWS];

		/** It is seeded, so that replaying a log gives the same verdict each time. */
		private final SplittableRandom random = new SplittableRandom(0);

		private long rows;

		void add(double old, double changed) {
			this.totals.add(old, changed);
			long slot = (this.rows < SAMPLED_ROWS) ? this.rows : this.random.nextLong(this.rows + 1);
			this.rows++;
			if (slot < SAMPLED_ROWS) {
				this.before[(int) slot] = old;
				this.after[(int) slot] = changed;
			}
		}

		double rankChange() {
			double ordered = 0;
			double turned = 0;
			for (int i = 1; i < Math.min(this.rows, SAMPLED_ROWS); i++) {
				for (int j = 0; j < i; j++) {
					double gap = this.before[i] - this.before[j];
					if (Math.abs(gap) > ROUNDING * Math.max(Math.abs(this.before[i]), Math.abs(this.before[j]))) {
						double weight = Math.sqrt(Math.abs(gap));
						ordered += weight;
						turned += weight * Math.abs(Math.signum(gap) - Math.signum(this.after[i] - this.after[j])) / 2;
					}
				}
			}
			return (ordered > 0) ? turned / ordered : 0;
		}

	}

}
