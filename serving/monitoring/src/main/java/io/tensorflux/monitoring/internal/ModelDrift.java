package io.tensorflux.monitoring.internal;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

import io.micrometer.core.instrument.MultiGauge;

import io.tensorflux.GraphFunction;
import io.tensorflux.monitoring.spi.DriftOptions;
import io.tensorflux.monitoring.spi.DriftReport;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.SavedSignature;

/** Sketches one model's calls in the background, for each version apart. */
final class ModelDrift implements CallInterceptor {

	private final DriftOptions options;

	private final MultiGauge gauges;

	private final LongAdder dropped;

	private final CallRateLimit rateLimit = new CallRateLimit(System.nanoTime());

	private final BackgroundQueue queue;

	private final Consumer<CallResult> onEnd = this::ended;

	private final Map<GraphFunction, FunctionDrift> loaded = new HashMap<>();

	/** Only the functions that have had traffic get gauges and reports. */
	private final Set<FunctionDrift> called = new LinkedHashSet<>();

	ModelDrift(DriftOptions options, ModelMeters meters, ContextThreads threads) {
		this.queue = new BackgroundQueue(threads, "drift-" + meters.model(), 100);
		this.options = options;
		this.gauges = meters.gauges("tensorflux.drift",
				"Population stability index of recent rows against the baseline");
		this.dropped = meters.counter("tensorflux.drift.dropped", "Calls that came faster than they could be sketched");
	}

	/** Watches a version until it is freed, or throws if its baseline is broken. */
	void watch(LoadedVersion version) {
		Map<String, Map<Feature, Distribution>> baselines = BaselineFile.read(version.folder());
		for (SavedSignature function : version.callable()) {
			FunctionDrift drift = FunctionDrift.of(new FunctionId(version.name(), version.version(), function.name()),
					function.signature(), this.options, baselines.getOrDefault(function.name(), Map.of()),
					function.vocabularies(), ClassNames.of(function));
			synchronized (this) {
				this.loaded.put(function, drift);
			}
			DriftBaselineSource.watch(function, drift);
			version.onFree(() -> forget(function));
		}
	}

	synchronized List<DriftReport> reports() {
		return this.called.stream().map(FunctionDrift::report).toList();
	}

	@Override
	public boolean readsOutput(ServedFunction function, String output) {
		return !this.options.exclude().contains(output);
	}

	@Override
	public Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs, CallOptions call) {
		return this.onEnd;
	}

	private void ended(CallResult result) {
		if (!this.rateLimit.take(System.nanoTime()) || !this.queue.offer(ObservedCall.bytes(result.outputs()),
				() -> markCalled(result.function().function()).ifPresent(drift -> drift.add(result.outputs())))) {
			this.dropped.increment();
		}
	}

	/** Returns the function's drift, unless its version has been freed meanwhile. */
	private synchronized Optional<FunctionDrift> markCalled(GraphFunction function) {
		FunctionDrift drift = this.loaded.get(function);
		if (drift != null && this.called.add(drift)) {
			replaceGauges();
		}
		return Optional.ofNullable(drift);
	}

	private synchronized void forget(GraphFunction function) {
		if (this.called.remove(this.loaded.remove(function))) {
			replaceGauges();
		}
	}

	/** Overwrites the gauges, because a reloaded version has the same tags. */
	private void replaceGauges() {
		this.gauges.register(this.called.stream().flatMap(FunctionDrift::gauges).toList(), true);
	}

}
