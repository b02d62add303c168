package io.tensorflux.actuator.internal;

import java.util.Comparator;
import java.util.Map;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.tensorflux.monitoring.spi.DriftReport;
import io.tensorflux.monitoring.spi.Monitoring;
import io.tensorflux.monitoring.spi.RolloutControl;
import io.tensorflux.spi.FunctionId;

/** Shows a model's drift and its rollout, as JSON and as pictures. */
record MonitoringViews(Monitoring monitoring) {

	/** The part is {@code drift} or {@code rollout}. */
	Object describe(String model, String part) {
		return part.equals("rollout") ? this.monitoring.rolloutOf(model).describe()
				: Map.of("functions", this.monitoring.driftOf(model));
	}

	String drawRollout(String model) {
		String title = "Outputs of model '" + model + "'";
		return this.monitoring.rolloutOf(model)
			.comparedOutputs()
			.map(outputs -> HistogramChart.of(title + " on " + outputs.rows() + " rows", outputs.histograms(),
					"old version " + outputs.oldVersion(), "new version " + outputs.newVersion()))
			.orElseGet(() -> HistogramChart.of(title, Map.of(), "old version", "new version"));
	}

	/** Draws the highest version that has had traffic, unless another is named. */
	String drawDrift(String model, @Nullable Long version, @Nullable String signature) {
		Optional<DriftReport> drift = this.monitoring.driftOf(model)
			.stream()
			.filter(report -> (version == null || version == report.version())
					&& (signature == null || signature.equals(report.signature())))
			.max(Comparator.comparingLong(DriftReport::version));
		String subject = drift.map(report -> new FunctionId(model, report.version(), report.signature()).toString())
			.orElse("model '" + model + "'");
		return HistogramChart.of("Drift of " + subject, drift.map(DriftReport::features).orElse(Map.of()), "baseline",
				"recent rows");
	}

	/** The action is {@code promote}, {@code reject} or {@code rollback}. */
	Object act(String model, String action) {
		RolloutControl rollout = this.monitoring.rolloutOf(model);
		switch (action) {
			case "promote" -> rollout.promote();
			case "reject" -> rollout.reject();
			default -> rollout.rollBack();
		}
		return rollout.describe();
	}

}
