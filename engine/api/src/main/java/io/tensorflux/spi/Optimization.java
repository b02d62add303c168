package io.tensorflux.spi;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What was done to a graph, and what that gained.
 *
 * @param isRewritten whether a faster graph is in use
 * @param rewrites how often each kind of rewrite was made
 * @param precision the type in which its products are computed
 * @param speedUp the original's time divided by the rewritten graph's, on one trial row
 * @param deviation how far the answers moved, as a share of each value, or in bfloat16 of
 * the largest value of an output
 * @param notes why something was not tried, or was dropped
 */
public record Optimization(boolean isRewritten, Map<String, Integer> rewrites, Precision precision, double speedUp,
		double deviation, List<String> notes) {

	/** Describes a graph that runs as it is. */
	public static Optimization none(List<String> reasons) {
		return new Optimization(false, Map.of(), Precision.FLOAT32, 1, 0, List.copyOf(reasons));
	}

	@Override
	public String toString() {
		if (!this.isRewritten) {
			return "not rewritten: " + String.join("; ", this.notes);
		}
		String counts = this.rewrites.entrySet()
			.stream()
			.map(entry -> entry.getKey() + ": " + entry.getValue())
			.collect(Collectors.joining(", "));
		return String.format(Locale.ROOT, "rewritten in %s, %.2fx as fast, and answers moved by %.1e (%s)",
				this.precision, this.speedUp, this.deviation, counts)
				+ this.notes.stream().map(note -> "; " + note).collect(Collectors.joining());
	}

}
