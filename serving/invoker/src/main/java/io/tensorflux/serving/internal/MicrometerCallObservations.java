package io.tensorflux.serving.internal;

import java.util.List;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.serving.DefaultTfCallObservationConvention;
import io.tensorflux.serving.TfCallObservationContext;
import io.tensorflux.serving.TfCallObservationConvention;
import io.tensorflux.serving.spi.CallObservations;
import io.tensorflux.spi.FunctionId;

/** Starts an observation for each call, and stops it when the call ends. */
public record MicrometerCallObservations(ObservationRegistry registry, TfCallObservationConvention convention,
		List<EndListener> endListeners) implements CallObservations {

	@Override
	public void addEndListener(EndListener listener) {
		this.endListeners.add(listener);
	}

	@Override
	public Call started(FunctionId id, @Nullable Object parent) {
		long start = System.nanoTime();
		TfCallObservationContext context = new TfCallObservationContext(id.model(), id.version(), id.function());
		String name = this.convention.getName();
		context.setName(name);
		// Applying ours by hand lets a global convention add to it, and not replace it.
		applyConvention(context);
		Observation observation = Observation.createNotStarted(name, () -> context, this.registry);
		if (parent instanceof Observation given) {
			observation.parentObservation(given);
		}
		observation.start();
		return (rows, failure) -> {
			if (failure != null) {
				// Tracers export an error's message.
				Throwable shown = ErrorText.withoutValues(failure);
				context.setError(shown);
				observation.error(shown);
			}
			// The default tags change only with a failure, and making them again would
			// show in a small call.
			if (failure != null || this.convention.getClass() != DefaultTfCallObservationConvention.class) {
				applyConvention(context);
			}
			observation.stop();
			long nanos = System.nanoTime() - start;
			for (EndListener listener : this.endListeners) {
				listener.ended(id, context, rows, nanos);
			}
		};
	}

	private void applyConvention(TfCallObservationContext context) {
		context.setContextualName(this.convention.getContextualName(context));
		context.addLowCardinalityKeyValues(this.convention.getLowCardinalityKeyValues(context));
		context.addHighCardinalityKeyValues(this.convention.getHighCardinalityKeyValues(context));
	}

}
