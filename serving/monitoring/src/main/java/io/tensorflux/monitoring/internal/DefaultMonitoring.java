package io.tensorflux.monitoring.internal;

import java.nio.file.Path;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.TfContext;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.monitoring.RequestLogSink;
import io.tensorflux.monitoring.RolloutEvent;
import io.tensorflux.monitoring.spi.DriftOptions;
import io.tensorflux.monitoring.spi.DriftReport;
import io.tensorflux.monitoring.spi.Monitoring;
import io.tensorflux.monitoring.spi.RequestLogOptions;
import io.tensorflux.monitoring.spi.RolloutControl;
import io.tensorflux.monitoring.spi.RolloutOptions;
import io.tensorflux.repository.spi.Rollout;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;

/** Joins what is enabled for each model to the invoker and the repository. */
public final class DefaultMonitoring implements Monitoring {

	/**
	 * Models are loaded before an application binds its registry, and it may have none. A
	 * composite keeps the meters until then.
	 */
	private final CompositeMeterRegistry meters = new CompositeMeterRegistry();

	private final Map<String, ModelRollout> rollouts = new HashMap<>();

	private final Map<String, ModelDrift> drifts = new HashMap<>();

	private final Map<String, RequestLog> logs = new HashMap<>();

	private final TfContext context;

	private final ContextThreads threads;

	private @Nullable ShadowScheduler shadows;

	public DefaultMonitoring(TfContext context) {
		this.context = context;
		this.threads = ManagedContext.of(context).threads();
	}

	@Override
	public void enableRollout(String model, RolloutOptions options, Path formerFolder, Consumer<RolloutEvent> events) {
		Invoker invoker = Invoker.of(this.context);
		if (this.shadows == null) {
			this.shadows = new ShadowScheduler(this.threads);
			invoker.addInterceptor(CallInterceptor.ignoringOutputs(this.shadows));
		}
		add(this.rollouts, model,
				new ModelRollout(options, invoker, this.shadows,
						new RolloutReporter(new ModelMeters(model, this.meters), events),
						new VerdictStore(model, options.statePath(), formerFolder), this.threads));
	}

	@Override
	public void enableDrift(String model, DriftOptions options) {
		add(this.drifts, model, new ModelDrift(options, new ModelMeters(model, this.meters), this.threads));
	}

	@Override
	public void enableRequestLog(String model, RequestLogOptions options, @Nullable RequestLogSink sink,
			Function<@Nullable Object, @Nullable String> traceIds) {
		Path folder = options.folder();
		RequestLogSink target = (folder != null) ? new RequestLogFiles(model, folder, options) : sink;
		if (target == null) {
			throw new ConfigurationException("The request log of model '" + model + "' has nowhere to go.",
					"Set tensorflux.models." + model + ".request-log.path, or declare a RequestLogSink bean.");
		}
		add(this.logs, model,
				new RequestLog(options, target, traceIds, new ModelMeters(model, this.meters), this.threads));
	}

	@Override
	public void bindTo(MeterRegistry registry) {
		this.meters.add(registry);
	}

	@Override
	public RolloutControl rolloutOf(String model) {
		return find(this.rollouts, model, "rollout.strategy=shadow");
	}

	@Override
	public List<DriftReport> driftOf(String model) {
		return find(this.drifts, model, "drift.enabled=true").reports();
	}

	@Override
	public Rollout rollout(String model, Runnable review, Executor events) {
		ModelRollout rollout = this.rollouts.get(model);
		return (rollout != null) ? rollout.reviewedBy(review, events) : Rollout.NONE;
	}

	@Override
	public void prepare(LoadedVersion version) {
		Optional.ofNullable(this.logs.get(version.name())).ifPresent(log -> log.checkExclusions(version));
		Optional.ofNullable(this.drifts.get(version.name())).ifPresent(drift -> drift.watch(version));
	}

	@Override
	public void close() {
		this.rollouts.values().forEach(ModelRollout::abandonTrial);
	}

	private <T extends CallInterceptor> void add(Map<String, T> all, String model, T watcher) {
		String name = normalized(model);
		all.put(name, watcher);
		Invoker.of(this.context).addInterceptor(new ModelInterceptor(name, watcher));
	}

	private static <T> T find(Map<String, T> all, String model, String property) {
		return Optional.ofNullable(all.get(normalized(model)))
			.orElseThrow(() -> new UnknownNameException(
					"There is no model '" + ErrorText.shorten(model) + "' with " + property + ".",
					new TreeSet<>(all.keySet())));
	}

	/** Spells the accents in a model's name as the repository does. */
	private static String normalized(String model) {
		return Normalizer.normalize(model, Normalizer.Form.NFC);
	}

}
