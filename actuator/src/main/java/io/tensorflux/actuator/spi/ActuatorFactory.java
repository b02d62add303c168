package io.tensorflux.actuator.spi;

import java.util.function.Supplier;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.observation.MeterObservationHandler;
import io.micrometer.observation.Observation;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.actuator.internal.ContextMeters;
import io.tensorflux.actuator.internal.EndpointOperations;
import io.tensorflux.actuator.internal.ModelsHealth;
import io.tensorflux.monitoring.spi.Monitoring;
import io.tensorflux.serving.TfCallObservationContext;
import io.tensorflux.serving.spi.CallObservations;
import io.tensorflux.serving.spi.HealthCheck;
import io.tensorflux.spi.ManagedContext;

/** Makes the actuator's parts. Only the endpoint needs Spring Boot's Actuator. */
public interface ActuatorFactory {

	static TensorFlowEndpoint endpoint(TfContext context, ModelRepository repository, Monitoring monitoring) {
		return new EndpointOperations(context, repository, monitoring);
	}

	static HealthCheck health(TfContext context, ModelRepository repository) {
		return new ModelsHealth(context, repository);
	}

	/**
	 * Returns the meters of a context's calls and native memory. The repository is asked
	 * for when a gauge is read. The observations, which name and tag each call's timer,
	 * are asked for when a registry is bound.
	 */
	static MeterBinder meters(TfContext context, Supplier<ModelRepository> repository,
			Supplier<CallObservations> observations) {
		return new ContextMeters(ManagedContext.of(context), repository, observations);
	}

	/**
	 * Returns a handler that claims our calls' observations and does nothing with them.
	 * Spring gives an observation only to the first meter handler that takes it, so put
	 * this one first, or calls are timed twice and their timers outlive their versions.
	 */
	static MeterObservationHandler<Observation.Context> duplicateTimerGuard() {
		return new MeterObservationHandler<>() {
			@Override
			public boolean supportsContext(Observation.Context context) {
				return context instanceof TfCallObservationContext;
			}
		};
	}

}
