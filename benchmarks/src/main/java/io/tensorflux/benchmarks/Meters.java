package io.tensorflux.benchmarks;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;

import io.tensorflux.TfContext;
import io.tensorflux.actuator.internal.CallObservations;
import io.tensorflux.actuator.internal.TfMetrics;
import io.tensorflux.internal.context.DefaultContext;

/**
 * Gives a context the meters and observations that it has in an application with
 * Actuator.
 */
final class Meters {

	private Meters() {
	}

	static TfContext turnOn(TfContext context) {
		ObservationRegistry observations = ObservationRegistry.create();
		observations.observationConfig().observationHandler(new CallObservations.AlreadyTimed());
		return turnOn(context, new SimpleMeterRegistry(), observations);
	}

	static TfContext turnOn(TfContext context, MeterRegistry meters, ObservationRegistry observations) {
		new TfMetrics(context, () -> {
			throw new IllegalStateException("No gauge is read");
		}).bindTo(meters);
		DefaultContext.of(context).addListener(new CallObservations(observations));
		return context;
	}

}
