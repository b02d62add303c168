package io.tensorflux.benchmarks;

import java.util.function.Function;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.observation.MeterObservationHandler;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;

import io.tensorflux.TfContext;
import io.tensorflux.actuator.spi.ActuatorFactory;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;

/**
 * The server with its meters and observations on for the model {@code metered} alone. Two
 * JVMs differ by more than meters cost, so both sides must share one.
 */
@EnableAutoConfiguration
public class HalfMetered {

	/** Takes the server's arguments, and needs its jar on the class path. */
	public static void main(String[] args) {
		ConfigurableApplicationContext beans = SpringApplication.run(HalfMetered.class, args);
		CallListener meters = ManagedContext
			.of(Meters.turnOn(TfContext.create(), beans.getBean(MeterRegistry.class),
					beans.getBean(ObservationRegistry.class)))
			.listener();
		CallListener none = new CallListener() {
		};
		Function<FunctionId, CallListener> of = id -> "metered".equals(id.model()) ? meters : none;
		ManagedContext.of(beans.getBean(TfContext.class)).addListener(new CallListener() {

			@Override
			public Call started(FunctionId id, @Nullable Object parent) {
				return of.apply(id).started(id, parent);
			}

			@Override
			public void batched(FunctionId id, int rows) {
				of.apply(id).batched(id, rows);
			}

			@Override
			public void queued(FunctionId id, long rows) {
				of.apply(id).queued(id, rows);
			}

			@Override
			public void waited(FunctionId id, long nanos) {
				of.apply(id).waited(id, nanos);
			}

		});
	}

	@Bean
	@org.springframework.core.annotation.Order(Ordered.HIGHEST_PRECEDENCE)
	MeterObservationHandler<Observation.Context> duplicateTimerGuard() {
		return ActuatorFactory.duplicateTimerGuard();
	}

}
