package io.tensorflux.autoconfigure;

import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.actuator.TensorFlowEndpoint;
import io.tensorflux.actuator.TfMetrics;

/**
 * Adds the endpoint when the application has Actuator, and the meters when it has
 * Micrometer.
 */
@AutoConfiguration(after = TensorfluxAutoConfiguration.class)
@ConditionalOnClass(TensorFlowEndpoint.class)
@ConditionalOnBean(TfContext.class)
public final class TensorfluxActuatorAutoConfiguration {

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
	static class OnActuator {

		@Bean
		@ConditionalOnMissingBean
		@ConditionalOnAvailableEndpoint
		TensorFlowEndpoint tensorFlowEndpoint(TfContext context, ModelRepository repository) {
			return new TensorFlowEndpoint(context, repository);
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(MeterBinder.class)
	static class OnMicrometer {

		@Bean
		@ConditionalOnMissingBean
		TfMetrics tfMetrics(TfContext context) {
			return new TfMetrics(context);
		}

	}

}
