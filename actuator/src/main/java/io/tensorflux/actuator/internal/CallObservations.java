package io.tensorflux.actuator.internal;

import java.util.Objects;

import io.micrometer.core.instrument.observation.MeterObservationHandler;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.call.CallListener;
import io.tensorflux.internal.call.Origin;

/**
 * Makes each call an observation. It spans the caller's whole wait, so its parent is the
 * caller's, whichever batch and thread the rows end up in.
 */
public final class CallObservations implements CallListener {

	private final ObservationRegistry registry;

	public CallObservations(ObservationRegistry registry) {
		this.registry = registry;
	}

	@Override
	public Call started(Origin origin, @Nullable Object parent) {
		Observation observation = Observation.createNotStarted(CallMeters.CALLS, CallContext::new, this.registry);
		if (observation.isNoop()) {
			return Call.UNHEARD;
		}
		if (parent instanceof Observation given) {
			observation.parentObservation(given);
		}
		String[] tags = CallMeters.tags(origin);
		for (int i = 0; i < tags.length; i += 2) {
			observation.lowCardinalityKeyValue(tags[i], tags[i + 1]);
		}
		observation.contextualName(Objects.requireNonNullElse(origin.model(), origin.function())).start();
		return (rows, failure) -> {
			if (failure != null) {
				observation.error(failure);
			}
			observation.lowCardinalityKeyValue("outcome", CallMeters.outcome(failure)).stop();
		};
	}

	private static final class CallContext extends Observation.Context {

	}

	/**
	 * Spring gives an observation to the first meter handler that takes it. This takes
	 * ours and does nothing, since {@link CallMeters} has timed them, with no lookup by
	 * tags.
	 */
	public static final class AlreadyTimed implements MeterObservationHandler<Observation.Context> {

		@Override
		public boolean supportsContext(Observation.Context context) {
			return context instanceof CallContext;
		}

	}

}
