package io.tensorflux.actuator.internal;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.tensorflux.monitoring.internal.Monitoring;
import io.tensorflux.monitoring.internal.drift.FunctionDrift;
import io.tensorflux.monitoring.internal.rollout.ModelRollout;
import io.tensorflux.monitoring.internal.sketch.Histogram;

/** Shows a model's drift and its rollout, as trees for JSON and as pictures. */
final class MonitoringViews {

	private final Monitoring monitoring;

	MonitoringViews(Monitoring monitoring) {
		this.monitoring = monitoring;
	}

	/** The part is {@code drift} or {@code rollout}. */
	Object describe(String model, String part) {
		return part.equals("rollout") ? this.monitoring.rollout(model).describe() : Map.of("functions",
				this.monitoring.drift(model).functions().stream().map(FunctionDrift::describe).toList());
	}

	String drawRollout(String model) {
		return this.monitoring.rollout(model)
			.evidence()
			.map(trial -> HistogramChart.of(
					"Outputs of model '%s' on %s rows".formatted(model, trial.comparison().rows()),
					trial.comparison().histograms(), "old version " + trial.oldVersion(),
					"new version " + trial.newVersion()))
			.orElseGet(() -> HistogramChart.of("Outputs of model '" + model + "'", Map.of(), "old version",
					"new version"));
	}

	/** Draws the highest version that has had traffic, unless another is named. */
	String drawDrift(String model, @Nullable Long version, @Nullable String signature) {
		Optional<FunctionDrift> drift = this.monitoring.drift(model)
			.functions()
			.stream()
			.filter(function -> (version == null || version == function.id().version())
					&& (signature == null || signature.equals(function.id().function())))
			.max(Comparator.comparingLong(function -> function.id().version()));
		Map<String, Histogram> histograms = new LinkedHashMap<>();
		drift.ifPresent(found -> found.histograms()
			.forEach((feature, histogram) -> histograms.put(feature.toString(), histogram)));
		return HistogramChart.of(
				"Drift of " + drift.map(found -> found.id().toString()).orElse("model '" + model + "'"), histograms,
				"baseline", "recent rows");
	}

	/** The action is {@code promote}, {@code reject} or {@code rollback}. */
	Object act(String model, String action) {
		ModelRollout rollout = this.monitoring.rollout(model);
		switch (action) {
			case "promote" -> rollout.promote();
			case "reject" -> rollout.reject();
			default -> rollout.rollBack();
		}
		return rollout.describe();
	}

}
