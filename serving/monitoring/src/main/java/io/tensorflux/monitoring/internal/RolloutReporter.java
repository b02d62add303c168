package io.tensorflux.monitoring.internal;

import java.lang.System.Logger.Level;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;

import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;

import io.tensorflux.monitoring.RolloutEvent;

/**
 * Reports each step of a model's rollouts as a log line, a count and an event, and
 * publishes the evidence as gauges.
 */
final class RolloutReporter {

	private static final System.Logger LOG = System.getLogger(RolloutEvent.class.getName());

	final String model;

	final LongAdder comparedRows;

	final LongAdder droppedRows;

	final LongAdder statefulRows;

	volatile Executor listeners = Runnable::run;

	private final MultiGauge evidence;

	private final Consumer<RolloutEvent> events;

	private final Map<RolloutEvent.Step, LongAdder> steps = new EnumMap<>(RolloutEvent.Step.class);

	RolloutReporter(ModelMeters meters, Consumer<RolloutEvent> events) {
		this.model = meters.model();
		this.events = events;
		Function<String, LongAdder> rows = outcome -> meters.counter("tensorflux.shadow.rows",
				"Live rows during a trial, by what became of their copy", "outcome", outcome);
		this.comparedRows = rows.apply("compared");
		this.droppedRows = rows.apply("dropped");
		this.statefulRows = rows.apply("stateful");
		this.evidence = meters.gauges("tensorflux.shadow.evidence",
				"How the latest candidate compares with the live version");
		for (RolloutEvent.Step step : RolloutEvent.Step.values()) {
			this.steps.put(step, meters.counter("tensorflux.rollout.steps", "Steps of rollouts", "step", name(step)));
		}
	}

	void step(long version, RolloutEvent.Step step, String reason) {
		boolean turnedDown = step == RolloutEvent.Step.REJECTED || step == RolloutEvent.Step.ROLLED_BACK;
		LOG.log(turnedDown ? Level.WARNING : Level.INFO, "The rollout of version %s of model '%s': %s; %s"
			.formatted(version, this.model, name(step).replace('_', ' '), reason));
		Objects.requireNonNull(this.steps.get(step)).increment();
		this.listeners.execute(() -> this.events.accept(new RolloutEvent(this.model, version, step, reason)));
	}

	/** Replaces the gauges of the previous trial with those of a new one. */
	void publishEvidence(long version, VersionComparison comparison) {
		Function<String, MultiGauge.Row<?>> gauge = figure -> MultiGauge.Row.of(
				Tags.of("version", Long.toString(version), "figure", figure),
				() -> comparison.figures().getOrDefault(figure, Double.NaN));
		this.evidence.register(comparison.figures().keySet().stream().map(gauge).toList(), true);
	}

	private static String name(RolloutEvent.Step step) {
		return step.name().toLowerCase(Locale.ROOT);
	}

}
