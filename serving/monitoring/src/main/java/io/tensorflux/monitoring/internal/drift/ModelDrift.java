package io.tensorflux.monitoring.internal.drift;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

import io.tensorflux.GraphFunction;
import io.tensorflux.monitoring.internal.sketch.Distribution;
import io.tensorflux.monitoring.internal.sketch.Feature;
import io.tensorflux.monitoring.internal.traffic.BackgroundQueue;
import io.tensorflux.monitoring.internal.traffic.Exchange;
import io.tensorflux.monitoring.internal.traffic.Readings;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.LoadedVersion;

/**
 * Feeds one model's calls to the sketches of the version that answered, away from the
 * callers' threads.
 */
public final class ModelDrift implements CallInterceptor, AutoCloseable {

	private final DriftOptions options;

	private final Readings readings;

	private final LongAdder dropped;

	private final CallBudget budget = new CallBudget(System.nanoTime());

	private final BackgroundQueue queue = new BackgroundQueue("tensorflux-drift", Duration.ofMillis(100));

	private final Consumer<CallResult> onEnd = this::ended;

	/**
	 * The functions of loaded versions, and for those that have had traffic, what removes
	 * their gauges.
	 */
	private final Map<GraphFunction, FunctionDrift> loaded = new LinkedHashMap<>();

	private final Map<FunctionDrift, List<Runnable>> published = new LinkedHashMap<>();

	public ModelDrift(String model, DriftOptions options, Readings readings) {
		this.options = options;
		this.readings = readings;
		this.dropped = readings.counter("tensorflux.drift.dropped",
				"Calls that came faster than they could be sketched", Map.of("model", model));
	}

	/** Reads the version's baseline, and throws if that is broken. */
	public void prepare(LoadedVersion version) {
		Map<String, Map<Feature, Distribution>> baselines = BaselineFile.read(version.folder());
		for (GraphFunction function : version.callable()) {
			FunctionDrift drift = new FunctionDrift(new FunctionId(version.name(), version.version(), function.name()),
					function.signature(), this.options, baselines.getOrDefault(function.name(), Map.of()));
			synchronized (this) {
				this.loaded.put(function, drift);
			}
			version.onFree(() -> forget(function));
		}
	}

	/** Returns the functions that have had traffic. */
	public synchronized List<FunctionDrift> functions() {
		return List.copyOf(this.published.keySet());
	}

	@Override
	public Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs, CallOptions call) {
		return this.onEnd;
	}

	@Override
	public void close() {
		this.queue.close();
	}

	private void ended(CallResult result) {
		if (!this.budget.take(System.nanoTime()) || !this.queue.offer(Exchange.bytes(result.outputs()),
				() -> find(result.function().function()).ifPresent(drift -> drift.add(result.outputs())))) {
			this.dropped.increment();
		}
	}

	private synchronized Optional<FunctionDrift> find(GraphFunction function) {
		FunctionDrift drift = this.loaded.get(function);
		if (drift != null && !this.published.containsKey(drift)) {
			this.published.put(drift, drift.features().stream().map(feature -> publish(drift, feature)).toList());
		}
		return Optional.ofNullable(drift);
	}

	private Runnable publish(FunctionDrift drift, Feature feature) {
		FunctionId id = drift.id();
		return this.readings
			.gauge("tensorflux.drift", "Population stability index of recent rows against the baseline",
					Map.of("model", String.valueOf(id.model()), "version", Long.toString(id.version()), "function",
							id.function(), "side", feature.side(), "feature", feature.name()),
					() -> drift.score(feature));
	}

	private synchronized void forget(GraphFunction function) {
		Optional.ofNullable(this.loaded.remove(function))
			.map(this.published::remove)
			.ifPresent(gauges -> gauges.forEach(Runnable::run));
	}

}
