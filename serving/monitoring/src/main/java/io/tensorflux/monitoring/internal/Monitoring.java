package io.tensorflux.monitoring.internal;

import java.nio.file.Path;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.TfContext;
import io.tensorflux.UnknownNameException;
import io.tensorflux.monitoring.RequestLogSink;
import io.tensorflux.monitoring.RolloutEvent;
import io.tensorflux.monitoring.internal.drift.DriftOptions;
import io.tensorflux.monitoring.internal.drift.ModelDrift;
import io.tensorflux.monitoring.internal.log.RequestLog;
import io.tensorflux.monitoring.internal.log.RequestLogOptions;
import io.tensorflux.monitoring.internal.log.TraceIds;
import io.tensorflux.monitoring.internal.rollout.ModelRollout;
import io.tensorflux.monitoring.internal.rollout.RolloutOptions;
import io.tensorflux.monitoring.internal.rollout.RolloutReporter;
import io.tensorflux.monitoring.internal.rollout.SpareCapacity;
import io.tensorflux.monitoring.internal.traffic.Readings;
import io.tensorflux.repository.spi.Rollout;
import io.tensorflux.repository.spi.VersionHooks;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.support.ErrorText;

/**
 * The rollouts, drift and request logs of all models. Turn them on before any model is
 * loaded. While none is on, no call passes through here.
 */
public final class Monitoring implements VersionHooks, AutoCloseable {

	private final Readings readings = new Readings();

	private final Map<String, ModelRollout> rollouts = new HashMap<>();

	private final Map<String, ModelDrift> drifts = new HashMap<>();

	private final Map<String, RequestLog> logs = new HashMap<>();

	private final TfContext context;

	private @Nullable SpareCapacity capacity;

	public Monitoring(TfContext context) {
		this.context = context;
	}

	public Readings readings() {
		return this.readings;
	}

	/** Has each new version of that model tried before it is served. */
	public void enableRollout(String model, RolloutOptions options, Path fallbackFolder,
			Consumer<RolloutEvent> events) {
		Invoker invoker = Invoker.of(this.context);
		if (this.capacity == null) {
			this.capacity = new SpareCapacity();
			invoker.addInterceptor(this.capacity);
		}
		add(this.rollouts, model, new ModelRollout(options, invoker, this.capacity,
				new RolloutReporter(model, this.readings, events), fallbackFolder));
	}

	public void enableDrift(String model, DriftOptions options) {
		add(this.drifts, model, new ModelDrift(model, options, this.readings));
	}

	public void enableRequestLog(String model, RequestLogOptions options, RequestLogSink sink, TraceIds traceIds) {
		add(this.logs, model, new RequestLog(model, options, sink, traceIds, this.readings));
	}

	/** Returns a model's rollout, or throws if it has none. */
	public ModelRollout rollout(String model) {
		return find(this.rollouts, model, "rollout.strategy=shadow");
	}

	/** Returns a model's drift, or throws if that is not watched. */
	public ModelDrift drift(String model) {
		return find(this.drifts, model, "drift.enabled=true");
	}

	@Override
	public Rollout rollout(String model, Runnable review) {
		ModelRollout rollout = this.rollouts.get(model);
		if (rollout == null) {
			return Rollout.NONE;
		}
		rollout.onVerdict(review);
		return rollout;
	}

	@Override
	public void prepare(LoadedVersion version) {
		Optional.ofNullable(this.logs.get(version.name())).ifPresent(log -> log.prepare(version));
		Optional.ofNullable(this.drifts.get(version.name())).ifPresent(drift -> drift.prepare(version));
	}

	@Override
	public void close() {
		this.rollouts.values().forEach(ModelRollout::close);
		Optional.ofNullable(this.capacity).ifPresent(SpareCapacity::close);
		this.drifts.values().forEach(ModelDrift::close);
		this.logs.values().forEach(RequestLog::close);
	}

	private <T extends CallInterceptor> void add(Map<String, T> all, String model, T watcher) {
		String name = key(model);
		Consumer<CallResult> ignore = result -> {
		};
		all.put(name, watcher);
		Invoker.of(this.context)
			.addInterceptor((function, inputs, options) -> name.equals(function.id().model())
					? watcher.intercept(function, inputs, options) : ignore);
	}

	private static <T> T find(Map<String, T> all, String model, String property) {
		return Optional.ofNullable(all.get(key(model)))
			.orElseThrow(() -> new UnknownNameException(
					"There is no model '" + ErrorText.shorten(model) + "' with " + property + ".",
					new TreeSet<>(all.keySet())));
	}

	/** The repository spells accents in this way. */
	private static String key(String model) {
		return Normalizer.normalize(model, Normalizer.Form.NFC);
	}

}
