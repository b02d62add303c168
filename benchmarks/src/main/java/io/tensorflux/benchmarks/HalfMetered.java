package io.tensorflux.benchmarks;

import java.util.function.Function;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;

import io.tensorflux.TfContext;
import io.tensorflux.actuator.internal.CallObservations;
import io.tensorflux.internal.call.CallListener;
import io.tensorflux.internal.call.CallListeners;
import io.tensorflux.internal.call.Origin;
import io.tensorflux.internal.context.DefaultContext;

/**
 * The server with its meters and observations on for the model {@code metered} alone. Two
 * JVMs differ by more than meters cost, so both sides must share one.
 */
@EnableAutoConfiguration
public class HalfMetered {

	/** Takes the server's arguments, and needs its jar on the class path. */
	public static void main(String[] args) {
		ConfigurableApplicationContext beans = SpringApplication.run(HalfMetered.class, args);
		CallListener meters = DefaultContext
			.of(Meters.turnOn(TfContext.create(), beans.getBean(MeterRegistry.class),
					beans.getBean(ObservationRegistry.class)))
			.listener();
		CallListener none = new CallListeners();
		Function<Origin, CallListener> of = origin -> "metered".equals(origin.model()) ? meters : none;
		DefaultContext.of(beans.getBean(TfContext.class)).addListener(new CallListener() {

			@Override
			public Call started(Origin origin, @Nullable Object parent) {
				return of.apply(origin).started(origin, parent);
			}

			@Override
			public void batched(Origin origin, int rows) {
				of.apply(origin).batched(origin, rows);
			}

			@Override
			public void queued(Origin origin, long rows) {
				of.apply(origin).queued(origin, rows);
			}

			@Override
			public void waited(Origin origin, long nanos) {
				of.apply(origin).waited(origin, nanos);
			}

		});
	}

	@Bean
	@org.springframework.core.annotation.Order(Ordered.HIGHEST_PRECEDENCE)
	CallObservations.AlreadyTimed alreadyTimed() {
		return new CallObservations.AlreadyTimed();
	}

}
