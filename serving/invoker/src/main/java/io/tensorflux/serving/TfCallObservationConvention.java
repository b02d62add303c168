package io.tensorflux.serving;

import java.util.Objects;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationConvention;

/**
 * Chooses the name and the tags of each call's observation, and so of its timer. Declare
 * one as a bean to replace {@link DefaultTfCallObservationConvention}, which is also
 * there to be extended. It is asked when a call starts and when it ends, from many
 * threads.
 */
public interface TfCallObservationConvention extends ObservationConvention<TfCallObservationContext> {

	@Override
	default boolean supportsContext(Observation.Context context) {
		return context instanceof TfCallObservationContext;
	}

	/** Returns {@code tensorflux.calls}. */
	@Override
	default String getName() {
		return "tensorflux.calls";
	}

	/** Returns the name of the model, or of the traced function. */
	@Override
	default String getContextualName(TfCallObservationContext context) {
		return Objects.requireNonNullElse(context.getModel(), context.getFunction());
	}

}
