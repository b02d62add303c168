package io.tensorflux.monitoring.internal;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;

import io.tensorflux.FunctionSignature;
import io.tensorflux.TensorSpec;
import io.tensorflux.monitoring.spi.DriftOptions;
import io.tensorflux.monitoring.spi.DriftReport;
import io.tensorflux.monitoring.spi.Histogram;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.Vocabulary;

/** The drift of each input and output of one signature of one version. */
record FunctionDrift(FunctionId id, boolean shippedBaseline, FeatureSet<FeatureDrift> features,
		Map<Feature, ShownValues> shown, ClassNames classes) {

	static FunctionDrift of(FunctionId id, FunctionSignature signature, DriftOptions options,
			Map<Feature, Distribution> baseline, Map<String, Vocabulary> vocabularies, ClassNames classes) {
		Predicate<TensorSpec> watched = spec -> !options.exclude().contains(spec.name());
		FeatureSet<FeatureDrift> features = new FeatureSet<>(signature.inputs().stream().filter(watched).toList(),
				signature.outputs().stream().filter(watched).toList(),
				feature -> new FeatureDrift(options.windowRows(), baseline.get(feature)));
		Map<Feature, ShownValues> shown = new HashMap<>();
		for (Feature feature : features.sinks.keySet()) {
			TensorSpec source = features.sourceOf(feature);
			shown.put(feature, options.showValues().contains(source.name()) ? ShownValues.ALL : ShownValues.of(feature,
					source, feature.side().equals("input") ? vocabularies.get(source.name()) : null));
		}
		return new FunctionDrift(id, !baseline.isEmpty(), features, shown, classes);
	}

	/** The inputs of a call that failed count too, since they may be what has drifted. */
	synchronized void add(List<CallOutput> outputs) {
		for (CallOutput output : outputs) {
			ObservedCall call = ObservedCall.of(output);
			this.features.add(call.inputs(), call.outputs());
		}
	}

	/** Returns a feature's baseline, once it has one. */
	synchronized Optional<Distribution> baselineOf(Feature feature) {
		return Optional.ofNullable(this.features.sinks.get(feature)).map(FeatureDrift::baseline);
	}

	synchronized DriftReport report() {
		Map<String, Histogram> histograms = new LinkedHashMap<>();
		this.features.sinks
			.forEach((feature, drift) -> drift.histogram(this.shown.getOrDefault(feature, ShownValues.NONE))
				.ifPresent(found -> histograms.put(feature.toString(),
						this.classes.name(feature, this.features.sourceOf(feature), "", found))));
		return new DriftReport(this.id.version(), this.id.function(),
				this.shippedBaseline ? "shipped" : "first traffic", histograms);
	}

	/** Returns a gauge for the score of each feature. */
	Stream<MultiGauge.Row<?>> gauges() {
		Tags tags = Tags.of("version", Long.toString(this.id.version()), "function", this.id.function());
		return this.features.sinks.entrySet()
			.stream()
			.map(entry -> MultiGauge.Row.of(tags.and("side", entry.getKey().side(), "feature", entry.getKey().name()),
					() -> score(entry.getValue())));
	}

	private synchronized double score(FeatureDrift feature) {
		return feature.histogram(ShownValues.NONE).map(Histogram::psi).orElse(Double.NaN);
	}

}
