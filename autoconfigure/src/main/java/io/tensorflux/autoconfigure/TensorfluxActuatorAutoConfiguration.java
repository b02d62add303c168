package io.tensorflux.autoconfigure;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.observation.ObservationRegistry;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.Ordered;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.actuator.internal.AlreadyTimed;
import io.tensorflux.actuator.internal.ModelsHealth;
import io.tensorflux.actuator.internal.MonitoringMeters;
import io.tensorflux.actuator.internal.TensorFlowEndpoint;
import io.tensorflux.actuator.internal.TfMetrics;
import io.tensorflux.monitoring.internal.Monitoring;
import io.tensorflux.serving.DefaultTfCallObservationConvention;
import io.tensorflux.serving.TfCallObservationConvention;
import io.tensorflux.serving.spi.observation.CallObservations;
import io.tensorflux.spi.ManagedContext;

/**
 * Adds the endpoint and health when the application has Actuator, and the meters and
 * observations when it has Micrometer.
 */
@AutoConfiguration(after = TensorfluxAutoConfiguration.class)
@ConditionalOnClass(TensorFlowEndpoint.class)
@ConditionalOnBean(TfContext.class)
public final class TensorfluxActuatorAutoConfiguration {

	@Bean
	ModelsHealth tfModelsHealth(TfContext context, ModelRepository repository) {
		return new ModelsHealth(context, repository);
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
	static class OnActuator {

		@Bean
		@ConditionalOnAvailableEndpoint
		TensorFlowEndpoint tensorFlowEndpoint(TfContext context, ModelRepository repository, Monitoring monitoring) {
			return new TensorFlowEndpoint(context, repository, monitoring);
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(MeterBinder.class)
	@ConditionalOnBooleanProperty(name = "tensorflux.meters.enabled", matchIfMissing = true)
	static class OnMicrometer {

		@Bean
		TfMetrics tfMetrics(TfContext context, ObjectProvider<ModelRepository> repository,
				ObjectProvider<CallObservations> observations) {
			return new TfMetrics(context, repository::getObject, observations::getObject);
		}

		@Bean
		MonitoringMeters tfMonitoringMeters(Monitoring monitoring) {
			return new MonitoringMeters(monitoring);
		}

		@Bean
		@org.springframework.core.annotation.Order(Ordered.HIGHEST_PRECEDENCE)
		AlreadyTimed tfAlreadyTimed() {
			return new AlreadyTimed();
		}

		/**
		 * Lazy, because the registry of observations needs the meters, which need this.
		 */
		@Bean
		@Lazy
		CallObservations tfObservations(TfContext context, ObjectProvider<ObservationRegistry> registry,
				ObjectProvider<TfCallObservationConvention> convention) {
			CallObservations observations = new CallObservations(registry.getIfUnique(() -> ObservationRegistry.NOOP),
					convention.getIfAvailable(DefaultTfCallObservationConvention::new));
			ManagedContext.of(context).addListener(observations);
			return observations;
		}

		@Bean
		SmartInitializingSingleton tfCallObservations(ObjectProvider<CallObservations> observations) {
			return observations::getObject;
		}

	}

}
