package io.tensorflux.monitoring.internal;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

import org.apache.datasketches.frequencies.ErrorType;
import org.apache.datasketches.frequencies.ItemsSketch;
import org.apache.datasketches.kll.KllDoublesSketch;
import org.jspecify.annotations.Nullable;

/**
 * Summarises any number of a feature's values in bounded memory: the quantiles of
 * numbers, the frequent categories, and how many were NaN or empty. One thread at a time
 * may use it.
 */
final class Sketch implements ValueSink {

	/** Quantiles are exact for this many values, and within 0.33% for more. */
	private static final int QUANTILE_SIZE = 1024;

	/** The share of a category is off by less than one percent. */
	private static final int CATEGORY_SIZE = 512;

	private static final int QUANTILE_BINS = 10;

	private @Nullable KllDoublesSketch numbers;

	private @Nullable ItemsSketch<String> categories;

	private long missing;

	private long count;

	@Override
	public void add(double number) {
		this.count++;
		if (Double.isNaN(number)) {
			this.missing++;
			return;
		}
		if (this.numbers == null) {
			this.numbers = KllDoublesSketch.newHeapInstance(QUANTILE_SIZE);
		}
		// Edges of bins must be finite. Adding zero turns a negative zero into zero.
		this.numbers.update(Math.max(-Float.MAX_VALUE, Math.min(Float.MAX_VALUE, number)) + 0.0);
	}

	@Override
	public void add(String category) {
		this.count++;
		if (category.isEmpty()) {
			this.missing++;
			return;
		}
		if (this.categories == null) {
			this.categories = new ItemsSketch<>(CATEGORY_SIZE);
		}
		this.categories.update(category);
	}

	long count() {
		return this.count;
	}

	/**
	 * Cuts the numbers at their deciles. A value that fills a decile by itself gets a bin
	 * of its own.
	 */
	Distribution toBaseline() {
		SortedSet<Double> edges = new TreeSet<>();
		if (this.numbers != null) {
			double previous = this.numbers.getMinItem();
			for (int bin = 1; bin < QUANTILE_BINS; bin++) {
				double edge = this.numbers.getQuantile((double) bin / QUANTILE_BINS);
				edges.addAll((edge == previous) ? List.of(Math.nextDown(edge), edge) : List.of(edge));
				previous = edge;
			}
		}
		return merge(List.of(this), List.copyOf(edges));
	}

	/** Returns how the sketches' values fall into the bins that end at those edges. */
	static Distribution merge(Collection<Sketch> sketches, List<Double> edges) {
		double total = Math.max(1, sketches.stream().mapToLong(Sketch::count).sum());
		double[] shares = new double[edges.size() + 1];
		Map<String, Double> categories = new TreeMap<>();
		double missing = 0;
		for (Sketch sketch : sketches) {
			missing += sketch.missing / total;
			if (sketch.numbers != null) {
				double[] own = edges.isEmpty() ? new double[] { 1 }
						: sketch.numbers.getPMF(edges.stream().mapToDouble(Double::doubleValue).toArray());
				for (int bin = 0; bin < own.length; bin++) {
					shares[bin] += own[bin] * sketch.numbers.getN() / total;
				}
			}
			if (sketch.categories != null) {
				for (ItemsSketch.Row<String> row : sketch.categories.getFrequentItems(ErrorType.NO_FALSE_POSITIVES)) {
					categories.merge(row.getItem(), row.getLowerBound() / total, Double::sum);
				}
			}
		}
		return new Distribution(edges, Arrays.stream(shares).boxed().toList(), categories, missing);
	}

}
