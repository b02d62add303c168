package io.tensorflux.actuator.internal;

import java.util.Objects;

import io.micrometer.common.KeyValue;
import io.micrometer.common.KeyValues;
import io.micrometer.core.instrument.observation.MeterObservationHandler;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.tensorflux.internal.call.CallListener;
import io.tensorflux.internal.call.Origin;
import org.jspecify.annotations.Nullable;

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
		CallContext context = new CallContext(origin);
		Observation observation = Observation.createNotStarted(CallMeters.CALLS, () -> context, this.registry);
		if (observation.isNoop()) {
			return Call.UNHEARD;
		}
		if (parent instanceof Observation given) {
			observation.parentObservation(given);
		}
		observation.contextualName(Objects.requireNonNullElse(origin.model(), origin.function())).start();
		return (rows, failure) -> {
			if (failure != null) {
				observation.error(failure);
			}
			context.ended(CallMeters.outcome(failure));
			observation.stop();
		};
	}

	/**
	 * Adds its tags when one is first asked for. Without tracing none ever is, and adding
	 * them takes a twentieth of a small call.
	 */
	private static final class CallContext extends Observation.Context {

		private final Origin origin;

		private @Nullable String outcome;

		private boolean tagged;

		CallContext(Origin origin) {
			this.origin = origin;
		}

		void ended(String outcome) {
			this.outcome = outcome;
			if (this.tagged) {
				offer("outcome", outcome);
			}
		}

		@Override
		public KeyValues getLowCardinalityKeyValues() {
			tag();
			return super.getLowCardinalityKeyValues();
		}

		@Override
		public @Nullable KeyValue getLowCardinalityKeyValue(String key) {
			tag();
			return super.getLowCardinalityKeyValue(key);
		}

		@Override
		public Observation.Context removeLowCardinalityKeyValue(String key) {
			tag();
			return super.removeLowCardinalityKeyValue(key);
		}

		private void tag() {
			if (!this.tagged) {
				this.tagged = true;
				String[] tags = CallMeters.tags(this.origin);
				for (int i = 0; i < tags.length; i += 2) {
					offer(tags[i], tags[i + 1]);
				}
				if (this.outcome != null) {
					offer("outcome", this.outcome);
				}
			}
		}

		/** A value that a filter or convention has set stays. */
		private void offer(String key, String value) {
			if (super.getLowCardinalityKeyValue(key) == null) {
				addLowCardinalityKeyValue(KeyValue.of(key, value));
			}
		}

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
