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
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.actuator.internal.CallObservations;
import io.tensorflux.actuator.internal.ModelsHealth;
import io.tensorflux.actuator.internal.TensorFlowEndpoint;
import io.tensorflux.actuator.internal.TfMetrics;
import io.tensorflux.internal.context.DefaultContext;

/**
 * Adds the endpoint and health when the application has Actuator, and the meters and
 * observations when it has Micrometer.
 */
@AutoConfiguration(after = TensorfluxAutoConfiguration.class)
@ConditionalOnClass(TensorFlowEndpoint.class)
@ConditionalOnBean(TfContext.class)
public final class TensorfluxActuatorAutoConfiguration {

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
	static class OnActuator {

		@Bean
		@ConditionalOnAvailableEndpoint
		TensorFlowEndpoint tensorFlowEndpoint(TfContext context, ModelRepository repository) {
			return new TensorFlowEndpoint(context, repository);
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(HealthIndicator.class)
	static class OnHealth {

		@Bean
		@ConditionalOnEnabledHealthIndicator("tensorflow")
		ModelsHealth tensorflowHealthIndicator(ModelRepository repository) {
			return new ModelsHealth(repository);
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(MeterBinder.class)
	@ConditionalOnBooleanProperty(name = "tensorflux.meters.enabled", matchIfMissing = true)
	static class OnMicrometer {

		@Bean
		TfMetrics tfMetrics(TfContext context, ObjectProvider<ModelRepository> repository) {
			return new TfMetrics(context, repository::getObject);
		}

		@Bean
		@org.springframework.core.annotation.Order(Ordered.HIGHEST_PRECEDENCE)
		CallObservations.AlreadyTimed tfAlreadyTimed() {
			return new CallObservations.AlreadyTimed();
		}

		@Bean
		SmartInitializingSingleton tfCallObservations(TfContext context, ObjectProvider<ObservationRegistry> registry) {
			return () -> registry
				.ifUnique(found -> DefaultContext.of(context).addListener(new CallObservations(found)));
		}

	}

}
