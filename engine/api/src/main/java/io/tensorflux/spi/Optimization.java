package io.tensorflux.spi;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

import io.tensorflux.Backend;

/**
 * What was done to a graph, and what that gained.
 *
 * @param isRewritten whether a faster graph is in use
 * @param rewrites how often each kind of rewrite was made
 * @param precision the type in which its products are computed
 * @param oneRow what runs a call of one row
 * @param batch what runs a call of many rows
 * @param deviation how far the answers moved, as a share of each value, or in a lower
 * precision of the largest value of an output
 * @param notes why something was not tried, or was dropped
 */
public record Optimization(boolean isRewritten, Map<String, Integer> rewrites, Precision precision, Choice oneRow,
		Choice batch, double deviation, List<String> notes) {

	/** Describes a graph that runs as it is. */
	public static Optimization none(List<String> reasons) {
		Choice saved = new Choice(Backend.TENSORFLOW, 1);
		return new Optimization(false, Map.of(), Precision.FLOAT32, saved, saved, 0, List.copyOf(reasons));
	}

	/** Returns the name of a back end for a sentence. */
	public static String describe(Backend backend) {
		return (backend == Backend.ONNX) ? "ONNX Runtime" : "TensorFlow";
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
		return String.format(Locale.ROOT,
				"rewritten in %s, %.2fx as fast for one row on %s and %.2fx for a batch on %s, and answers moved by %.1e (%s)",
				this.precision, this.oneRow.speedUp, describe(this.oneRow.backend), this.batch.speedUp,
				describe(this.batch.backend), this.deviation, counts)
				+ this.notes.stream().map(note -> "; " + note).collect(Collectors.joining());
	}

	/**
	 * What was chosen for calls of one size.
	 *
	 * @param speedUp the saved graph's time divided by the chosen graph's
	 */
	public record Choice(Backend backend, double speedUp) {
	}

}
