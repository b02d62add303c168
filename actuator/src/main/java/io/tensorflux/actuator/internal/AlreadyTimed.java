package io.tensorflux.actuator.internal;

import io.micrometer.core.instrument.observation.MeterObservationHandler;
import io.micrometer.observation.Observation;

import io.tensorflux.serving.TfCallObservationContext;

/**
 * Spring gives an observation to the first meter handler that takes it. This one takes
 * those of our calls and does nothing, because {@link CallMeters} times them. It needs no
 * second timer for running calls, and removes a version's timers when that retires.
 */
public final class AlreadyTimed implements MeterObservationHandler<Observation.Context> {

	@Override
	public boolean supportsContext(Observation.Context context) {
		return context instanceof TfCallObservationContext;
	}

}
