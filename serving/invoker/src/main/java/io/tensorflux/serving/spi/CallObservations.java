package io.tensorflux.serving.spi;

import java.util.concurrent.CopyOnWriteArrayList;

import io.micrometer.observation.ObservationRegistry;

import io.tensorflux.serving.TfCallObservationContext;
import io.tensorflux.serving.TfCallObservationConvention;
import io.tensorflux.serving.internal.MicrometerCallObservations;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;

/**
 * Makes each call a Micrometer observation, once it is added to a context's listeners. An
 * observation spans the caller's whole wait, so its parent is the caller's, whichever
 * batch and thread the rows end up in.
 */
public interface CallObservations extends CallListener {

	static CallObservations of(ObservationRegistry registry, TfCallObservationConvention convention) {
		return new MicrometerCallObservations(registry, convention, new CopyOnWriteArrayList<>());
	}

	/** The listener hears of calls even where the application turns observations off. */
	void addEndListener(EndListener listener);

	/** Hears how each call ended, with the tags that conventions and filters gave it. */
	@FunctionalInterface
	interface EndListener {

		void ended(FunctionId id, TfCallObservationContext context, long rows, long nanos);

	}

}
