package io.tensorflux.monitoring.internal.rollout;

import java.lang.System.Logger.Level;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;

import io.tensorflux.monitoring.RolloutEvent;
import io.tensorflux.monitoring.internal.traffic.Readings;

/**
 * Makes each step of a model's rollouts a log line, a count and an event, and publishes
 * the evidence as gauges.
 */
public final class RolloutReporter {

	private static final System.Logger LOG = System.getLogger(RolloutEvent.class.getName());

	final String model;

	final LongAdder comparedRows;

	final LongAdder droppedRows;

	final LongAdder statefulRows;

	private final Readings readings;

	private final Consumer<RolloutEvent> events;

	private final Map<RolloutEvent.Step, LongAdder> steps = new EnumMap<>(RolloutEvent.Step.class);

	private List<Runnable> gauges = List.of();

	public RolloutReporter(String model, Readings readings, Consumer<RolloutEvent> events) {
		this.model = model;
		this.readings = readings;
		this.events = events;
		Function<String, LongAdder> rows = outcome -> readings.counter("tensorflux.shadow.rows",
				"Live rows during a trial, by what became of their copy", Map.of("model", model, "outcome", outcome));
		this.comparedRows = rows.apply("compared");
		this.droppedRows = rows.apply("dropped");
		this.statefulRows = rows.apply("stateful");
		for (RolloutEvent.Step step : RolloutEvent.Step.values()) {
			this.steps.put(step, readings.counter("tensorflux.rollout.steps", "Steps of rollouts",
					Map.of("model", model, "step", name(step))));
		}
	}

	void step(long version, RolloutEvent.Step step, String reason) {
		boolean turnedDown = step == RolloutEvent.Step.REJECTED || step == RolloutEvent.Step.ROLLED_BACK;
		LOG.log(turnedDown ? Level.WARNING : Level.INFO, "The rollout of version %s of model '%s': %s; %s"
			.formatted(version, this.model, name(step).replace('_', ' '), reason));
		Objects.requireNonNull(this.steps.get(step)).increment();
		this.events.accept(new RolloutEvent(this.model, version, step, reason));
	}

	/** The gauges show the latest trial, until the next begins. */
	synchronized void show(long version, Comparison comparison) {
		this.gauges.forEach(Runnable::run);
		this.gauges = comparison.figures()
			.keySet()
			.stream()
			.map(figure -> this.readings.gauge("tensorflux.shadow.evidence",
					"How the latest candidate compares with the live version",
					Map.of("model", this.model, "version", Long.toString(version), "figure", figure),
					() -> comparison.figures().getOrDefault(figure, Double.NaN)))
			.toList();
	}

	private static String name(RolloutEvent.Step step) {
		return step.name().toLowerCase(Locale.ROOT);
	}

}
