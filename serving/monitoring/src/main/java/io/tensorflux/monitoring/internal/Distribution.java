package io.tensorflux.monitoring.internal;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

import io.tensorflux.monitoring.spi.Histogram;

/**
 * How a feature's values are spread. Rare categories make up the rest to 100%.
 *
 * @param edges the highest number of each bin but the last, rising
 * @param shares the share of values in each bin of numbers
 * @param categories the share of each frequent category
 * @param missing the share of NaN and empty values
 */
record Distribution(List<Double> edges, List<Double> shares, Map<String, Double> categories, double missing) {

	/** Rarer categories share one bin, since each further bin adds noise to the score. */
	private static final double OWN_BIN = 0.03;

	/** An empty bin counts as this share, so that the score stays finite. */
	private static final double LEAST_SHARE = 1e-4;

	/** A number with this many zeros or decimal places is clearer with an exponent. */
	private static final int TOO_MANY_PLACES = 20;

	/**
	 * Compares this baseline with recent values that were cut at the same edges. A bin
	 * whose value may not be shown is only numbered.
	 */
	Histogram compareWith(Distribution recent, ShownValues shown) {
		List<Histogram.Bin> bins = new ArrayList<>();
		for (int i = 0; i < this.shares.size(); i++) {
			bins.add(new Histogram.Bin(label(i, shown), this.shares.get(i), recent.shares.get(i)));
		}
		// An alphabetical order would tell something about the hidden ones.
		List<String> frequent = Stream.of(this, recent)
			.flatMap(side -> side.categories.entrySet()
				.stream()
				.sorted(Map.Entry.<String, Double>comparingByValue()
					.reversed()
					.thenComparingInt(category -> category.getKey().hashCode())))
			.filter(category -> category.getValue() >= OWN_BIN)
			.map(Map.Entry::getKey)
			.distinct()
			.toList();
		int hidden = 0;
		for (String name : frequent) {
			bins.add(new Histogram.Bin(shown.categories().test(name) ? name : "(value " + ++hidden + ")",
					this.categories.getOrDefault(name, 0.0), recent.categories.getOrDefault(name, 0.0)));
		}
		bins.add(new Histogram.Bin("(missing)", this.missing, recent.missing));
		bins.add(new Histogram.Bin("(other)", rest(bins, Histogram.Bin::before), rest(bins, Histogram.Bin::after)));
		bins.removeIf(bin -> bin.before() + bin.after() <= 1e-9);
		return new Histogram(bins.stream().mapToDouble(Distribution::psi).sum(), List.copyOf(bins), "");
	}

	/** No score needs the rarest categories, and they may name a single customer. */
	Distribution withoutRareCategories() {
		Map<String, Double> frequent = new TreeMap<>(this.categories);
		frequent.values().removeIf(share -> share < OWN_BIN / 10);
		return new Distribution(this.edges, this.shares, frequent, this.missing);
	}

	private static double psi(Histogram.Bin bin) {
		double before = Math.max(LEAST_SHARE, bin.before());
		double after = Math.max(LEAST_SHARE, bin.after());
		return (after - before) * Math.log(after / before);
	}

	private static double rest(List<Histogram.Bin> bins, ToDoubleFunction<Histogram.Bin> share) {
		return Math.max(0, 1 - bins.stream().mapToDouble(share).sum());
	}

	/** A value with a bin of its own lies between two edges that are adjacent doubles. */
	private String label(int bin, ShownValues shown) {
		if (this.edges.isEmpty()) {
			return "(numbers)";
		}
		double edge = this.edges.get(Math.min(bin, this.edges.size() - 1));
		boolean isLast = bin == this.edges.size();
		boolean isExact = this.edges.contains(Math.nextDown(edge));
		String relation = isExact ? "= " : "\u2264 ";
		if (isLast) {
			relation = "> ";
		}
		else if (this.edges.contains(Math.nextUp(edge) + 0.0)) {
			relation = "< ";
			edge = Math.nextUp(edge);
			isExact = true;
		}
		if (!shown.numbers().test(edge)) {
			return "(range " + (bin + 1) + " of " + this.shares.size() + ")";
		}
		// Most edges are floats, whose shortest form is the one that the caller sent.
		boolean isFloat = (float) edge == edge && Math.abs(edge) < 1 << 24;
		BigDecimal number = new BigDecimal(isFloat ? Float.toString((float) edge) : Double.toString(edge));
		// A whole number may be a code or a year, so it keeps all its digits.
		if (!isExact && edge != Math.rint(edge)) {
			number = rounded(number, isLast ? RoundingMode.FLOOR : RoundingMode.CEILING);
		}
		number = number.stripTrailingZeros();
		return relation + ((Math.abs(number.scale()) < TOO_MANY_PLACES) ? number.toPlainString() : number.toString());
	}

	/** It rounds away from the bin's values, so that the label stays true of them. */
	private BigDecimal rounded(BigDecimal edge, RoundingMode away) {
		BigDecimal least = leastShown();
		return (edge.abs().compareTo(least) < 0) ? edge.setScale(least.scale(), away)
				: edge.round(new MathContext(digitsShown(), away));
	}

	/**
	 * Three digits tell most edges apart. Those that lie close together far from zero,
	 * such as latitudes, need more, up to the seven that a float has.
	 */
	private int digitsShown() {
		double spread = this.edges.get(this.edges.size() - 1) - this.edges.get(0);
		double more = Math.floor(Math.log10(largestEdge() / spread));
		return 3 + ((more > 0) ? (int) Math.min(more, 4) : 0);
	}

	private double largestEdge() {
		return Math.max(-this.edges.get(0), this.edges.get(this.edges.size() - 1));
	}

	/**
	 * Most deciles of a probability are vanishingly small, so those share one label. That
	 * is 0.001, or less for a feature whose numbers are all small.
	 */
	private BigDecimal leastShown() {
		double places = 2 - Math.floor(Math.log10(largestEdge()));
		return BigDecimal.ONE.movePointLeft((int) Math.max(3, Math.min(9, places)));
	}

}
