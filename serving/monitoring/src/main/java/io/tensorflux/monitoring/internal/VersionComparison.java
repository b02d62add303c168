package io.tensorflux.monitoring.internal;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;

import org.apache.datasketches.kll.KllDoublesSketch;
import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.StatusCode;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.monitoring.spi.Histogram;
import io.tensorflux.monitoring.spi.RolloutOptions;

/**
 * The evidence on a new version: how its answers and its speed differ from the old one's.
 * It is safe to use from many threads.
 */
final class VersionComparison {

	/**
	 * Waking a thread varies by this many nanoseconds, so a smaller difference says
	 * nothing about the models.
	 */
	private static final double TIMING_NOISE = 250_000;

	private final RolloutOptions limits;

	private final Map<String, OutputSketches> outputsBySignature = new TreeMap<>();

	private final KllDoublesSketch latencyRatios = KllDoublesSketch.newHeapInstance();

	private final KllDoublesSketch extraNanos = KllDoublesSketch.newHeapInstance();

	private final ScoreChanges scores = new ScoreChanges();

	private long rows;

	private long differing;

	private long otherTopClass;

	private long failed;

	private @Nullable StatusCode firstError;

	VersionComparison(RolloutOptions limits) {
		this.limits = limits;
	}

	/** Adds both versions' answers to one input of that function. */
	synchronized void answered(GraphFunction function, int count, Tensors before, Tensors after) {
		RowChanges changes = RowChanges.between(before, after, count, this.limits.tolerance());
		this.rows += count;
		this.differing += changes.differing().cardinality();
		this.otherTopClass += changes.otherTopClass().cardinality();
		Supplier<FeatureSet<Sketch>> newSketches = () -> new FeatureSet<>(List.of(), function.signature().outputs(),
				feature -> new Sketch());
		OutputSketches sketches = this.outputsBySignature.computeIfAbsent(function.name(),
				name -> new OutputSketches(newSketches.get(), newSketches.get(), ClassNames.of(function)));
		List<String> alike = before.names()
			.stream()
			.filter(name -> after.names().contains(name) && after.get(name).type() == before.get(name).type())
			.toList();
		alike.forEach(name -> this.scores.add(function.name() + "/" + name, before.get(name), after.get(name)));
		sketches.before().add(ObservedCall.NONE, before);
		sketches.after().add(ObservedCall.NONE, Tensors.of(alike, alike.stream().map(after::get).toList()));
	}

	/**
	 * Adds rows that only the old version answered. Only the error's code is kept, as its
	 * message may quote a request.
	 */
	synchronized void failed(int count, Throwable error) {
		this.rows += count;
		this.failed += count;
		if (this.firstError == null) {
			this.firstError = (error instanceof TfException known) ? known.code() : StatusCode.UNKNOWN;
		}
	}

	/** Adds the times that the two versions took for the same call, run back to back. */
	synchronized void timed(long oldNanos, long newNanos) {
		this.latencyRatios.update((double) newNanos / Math.max(1, oldNanos));
		this.extraNanos.update((double) (newNanos - oldNanos));
	}

	synchronized long rows() {
		return this.rows;
	}

	/**
	 * Returns the figures by name. Shares are of the rows compared, and what is not known
	 * yet is NaN.
	 */
	synchronized Map<String, Double> figures() {
		Map<String, Double> figures = new LinkedHashMap<>();
		figures.put("disagreement", share(this.differing));
		figures.put("topClassChange", share(this.otherTopClass));
		figures.put("scoreChange", (this.rows > 0) ? this.scores.scoreChange() : Double.NaN);
		figures.put("rankChange", (this.rows > 0) ? this.scores.rankChange() : Double.NaN);
		figures.put("errorRate", share(this.failed));
		figures.put("latencyRatio", latencyRatio());
		return figures;
	}

	/** Returns each limit that the new version breaks, as its property and value. */
	synchronized List<String> brokenLimits() {
		Map<String, Boolean> broken = new LinkedHashMap<>();
		broken.put("max-disagreement " + this.limits.maxDisagreement(),
				share(this.differing) > this.limits.maxDisagreement());
		broken.put("max-top-class-change " + this.limits.maxTopClassChange(),
				share(this.otherTopClass) > this.limits.maxTopClassChange());
		broken.put(String.format(Locale.ROOT,
				"the limit of %.1f%% on moved scores (which rises with tolerance and max-disagreement)",
				100 * this.limits.maxScoreChange()), this.scores.scoreChange() > this.limits.maxScoreChange());
		broken.put(String.format(Locale.ROOT,
				"the limit of %.1f%% on changed ranks (which rises with tolerance and max-disagreement)",
				100 * this.limits.maxRankChange()), this.scores.rankChange() > this.limits.maxRankChange());
		broken.put("max-error-rate " + this.limits.maxErrorRate(), share(this.failed) > this.limits.maxErrorRate());
		broken.put("max-latency-ratio " + this.limits.maxLatencyRatio(),
				latencyRatio() > this.limits.maxLatencyRatio() && this.extraNanos.getQuantile(0.5) > TIMING_NOISE);
		return broken.entrySet().stream().filter(Map.Entry::getValue).map(Map.Entry::getKey).toList();
	}

	/** Returns the old version's outputs beside the new one's, by a title. */
	synchronized Map<String, Histogram> histograms() {
		Map<String, Histogram> histograms = new LinkedHashMap<>();
		this.outputsBySignature.forEach((signature, sketches) -> sketches.before().sinks.forEach((feature, old) -> {
			Sketch changed = Objects.requireNonNull(sketches.after().sinks.get(feature));
			if (old.count() > 0 && changed.count() > 0) {
				Distribution before = old.toBaseline();
				TensorSpec source = sketches.before().sourceOf(feature);
				String prefix = (this.outputsBySignature.size() > 1) ? signature + ": " : "";
				Histogram found = before.compareWith(Sketch.merge(List.of(changed), before.edges()),
						ShownValues.of(feature, source, null));
				histograms.put(prefix + feature.name(), sketches.classes().name(feature, source, prefix, found));
			}
		}));
		return histograms;
	}

	/** Puts the evidence, and any limits that it breaks, into words. */
	@Override
	public synchronized String toString() {
		if (this.rows == 0) {
			return "no rows were compared.";
		}
		List<String> broken = brokenLimits();
		return String.format(Locale.ROOT,
				"of %d rows, %.1f%% differ by more than %s, %.1f%% change their top class and %.1f%% fail%s; scores move by %.1f%% of their total, and %.1f%% of pairs of rows change their rank; %s.%s",
				this.rows, 100 * share(this.differing), this.limits.tolerance(), 100 * share(this.otherTopClass),
				100 * share(this.failed), (this.firstError != null) ? " (the first with " + this.firstError + ")" : "",
				100 * this.scores.scoreChange(), 100 * this.scores.rankChange(),
				this.latencyRatios.isEmpty() ? "latency was not measured"
						: String.format(Locale.ROOT, "it takes %.2f times as long", latencyRatio()),
				broken.isEmpty() ? "" : " That breaks " + String.join(" and ", broken) + ".");
	}

	private double share(long count) {
		return (double) count / this.rows;
	}

	private double latencyRatio() {
		return this.latencyRatios.isEmpty() ? Double.NaN : this.latencyRatios.getQuantile(0.5);
	}

	private record OutputSketches(FeatureSet<Sketch> before, FeatureSet<Sketch> after, ClassNames classes) {
	}

}
