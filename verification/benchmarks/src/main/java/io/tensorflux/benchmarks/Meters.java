package io.tensorflux.benchmarks;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;

import io.tensorflux.TfContext;
import io.tensorflux.actuator.spi.ActuatorFactory;
import io.tensorflux.serving.DefaultTfCallObservationConvention;
import io.tensorflux.serving.spi.CallObservations;
import io.tensorflux.spi.ManagedContext;

/**
 * Gives a context the meters and observations that it has in an application with
 * Actuator.
 */
final class Meters {

	private Meters() {
	}

	static TfContext turnOn(TfContext context) {
		ObservationRegistry observations = ObservationRegistry.create();
		observations.observationConfig().observationHandler(ActuatorFactory.duplicateTimerGuard());
		return turnOn(context, new SimpleMeterRegistry(), observations);
	}

	static TfContext turnOn(TfContext context, MeterRegistry meters, ObservationRegistry observations) {
		CallObservations calls = CallObservations.of(observations, new DefaultTfCallObservationConvention());
		ManagedContext.of(context).addListener(calls);
		ActuatorFactory.meters(context, () -> {
			throw new IllegalStateException("No gauge is read");
		}, () -> calls).bindTo(meters);
		return context;
	}

}
