package io.tensorflux.autoconfigure;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.observation.MeterObservationHandler;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.actuator.spi.ActuatorFactory;
import io.tensorflux.actuator.spi.TensorFlowEndpoint;
import io.tensorflux.monitoring.spi.Monitoring;
import io.tensorflux.serving.DefaultTfCallObservationConvention;
import io.tensorflux.serving.TfCallObservationConvention;
import io.tensorflux.serving.spi.CallObservations;
import io.tensorflux.serving.spi.HealthCheck;
import io.tensorflux.spi.ManagedContext;

/**
 * Adds the endpoint and health when the application has Actuator, and the meters and
 * observations when it has a registry for them.
 */
@AutoConfiguration(after = TensorfluxAutoConfiguration.class)
@ConditionalOnClass(TensorFlowEndpoint.class)
@ConditionalOnBean(TfContext.class)
public final class TensorfluxActuatorAutoConfiguration {

	@Bean
	@ConditionalOnMissingBean(name = "tfModelsHealth")
	HealthCheck tfModelsHealth(TfContext context, ModelRepository repository) {
		return ActuatorFactory.health(context, repository);
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
	static class OnActuator {

		@Bean
		@ConditionalOnMissingBean
		@ConditionalOnAvailableEndpoint
		TensorFlowEndpoint tensorFlowEndpoint(TfContext context, ModelRepository repository, Monitoring monitoring) {
			return ActuatorFactory.endpoint(context, repository, monitoring);
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnBooleanProperty(name = "tensorflux.meters.enabled", matchIfMissing = true)
	static class OnMicrometer {

		@Bean
		@ConditionalOnMissingBean(name = "tfMetrics")
		MeterBinder tfMetrics(TfContext context, ObjectProvider<ModelRepository> repository,
				ObjectProvider<CallObservations> observations) {
			return ActuatorFactory.meters(context, repository::getObject, observations::getObject);
		}

		@Bean
		@ConditionalOnMissingBean(name = "tfMonitoringMeters")
		MeterBinder tfMonitoringMeters(Monitoring monitoring) {
			return monitoring::bindTo;
		}

		@Bean
		@ConditionalOnMissingBean(name = "tfDuplicateTimerGuard")
		@Order(Ordered.HIGHEST_PRECEDENCE)
		MeterObservationHandler<Observation.Context> tfDuplicateTimerGuard() {
			return ActuatorFactory.duplicateTimerGuard();
		}

		/** It is lazy to break a cycle: the registry needs the meters, which need it. */
		@Bean
		@ConditionalOnMissingBean
		@Lazy
		CallObservations tfObservations(TfContext context, ObjectProvider<ObservationRegistry> registry,
				ObjectProvider<TfCallObservationConvention> convention) {
			CallObservations observations = CallObservations.of(registry.getIfUnique(() -> ObservationRegistry.NOOP),
					convention.getIfAvailable(DefaultTfCallObservationConvention::new));
			ManagedContext.of(context).addListener(observations);
			return observations;
		}

		/** Calls are observed only if there is a registry, since that costs time. */
		@Bean
		@ConditionalOnMissingBean(name = "tfCallObservations")
		SmartInitializingSingleton tfCallObservations(ObjectProvider<ObservationRegistry> registry,
				ObjectProvider<CallObservations> observations) {
			return () -> registry.ifUnique(present -> observations.getObject());
		}

	}

}
