package io.tensorflux.monitoring.spi;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

import io.micrometer.core.instrument.MeterRegistry;
import org.jspecify.annotations.Nullable;

import io.tensorflux.TfContext;
import io.tensorflux.monitoring.RequestLogSink;
import io.tensorflux.monitoring.RolloutEvent;
import io.tensorflux.monitoring.internal.DefaultMonitoring;
import io.tensorflux.repository.spi.VersionHooks;

/**
 * The rollouts, drift and request logs of a context's models. Enable them before any
 * model is loaded, and give this to the repository as its hooks. While nothing is
 * enabled, calls do not pass through here.
 */
public interface Monitoring extends VersionHooks, AutoCloseable {

	static Monitoring of(TfContext context) {
		return new DefaultMonitoring(context);
	}

	/**
	 * Has each new version of a model tried on live traffic before it is served.
	 * @param formerFolder where release 0.1.0 kept the verdicts that it could not put
	 * beside the model. It is only read.
	 */
	void enableRollout(String model, RolloutOptions options, Path formerFolder, Consumer<RolloutEvent> events);

	void enableDrift(String model, DriftOptions options);

	/**
	 * Logs to the options' folder or, if they name none, to the application's sink.
	 * @param traceIds finds the trace of an observation, or for null the calling thread's
	 */
	void enableRequestLog(String model, RequestLogOptions options, @Nullable RequestLogSink sink,
			Function<@Nullable Object, @Nullable String> traceIds);

	/** Publishes the meters in a registry. They include what was counted before. */
	void bindTo(MeterRegistry registry);

	/** Returns a model's rollout, or throws if it has none enabled. */
	RolloutControl rolloutOf(String model);

	/**
	 * Returns the drift of each loaded signature that has had traffic, or throws if the
	 * model's drift is not enabled.
	 */
	List<DriftReport> driftOf(String model);

	/**
	 * Ends all trials without a verdict. Call it before the context closes, since the
	 * calls that fail then must not count against a candidate.
	 */
	@Override
	void close();

}
