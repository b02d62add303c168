package io.tensorflux.monitoring.internal.sketch;

import java.util.List;
import java.util.Map;

import io.tensorflux.codecs.spi.JsonBody;

/**
 * Two distributions over the same bins: a baseline and a window, or an old version and a
 * new one.
 *
 * @param bins those that either has values in
 */
public record Histogram(List<Bin> bins) {

	/** An empty bin counts as this share, so that the score stays finite. */
	private static final double LEAST_SHARE = 1e-4;

	/** Returns the population stability index, which is zero for equal distributions. */
	public double psi() {
		return this.bins.stream().mapToDouble(bin -> {
			double before = Math.max(LEAST_SHARE, bin.before());
			double after = Math.max(LEAST_SHARE, bin.after());
			return (after - before) * Math.log(after / before);
		}).sum();
	}

	/** Returns it as a tree for JSON. */
	public Map<String, Object> describe() {
		return JsonBody.object("psi", psi(), "bins",
				this.bins.stream()
					.map(bin -> JsonBody.object("bin", bin.label(), "before", bin.before(), "after", bin.after()))
					.toList());
	}

	/**
	 * One range of numbers, or one category.
	 *
	 * @param label its name, which may be a caller's text
	 * @param before its share of the first distribution
	 * @param after its share of the second
	 */
	public record Bin(String label, double before, double after) {
	}

}
