package io.tensorflux.autoconfigure;

import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;

import io.tensorflux.serving.spi.HealthCheck;

/**
 * Shows the health of the models and the Kafka pipelines in Actuator, on Spring Boot 4.
 */
@AutoConfiguration(after = { TensorfluxActuatorAutoConfiguration.class, TensorfluxKafkaAutoConfiguration.class })
@ConditionalOnClass(HealthIndicator.class)
final class TensorfluxHealthAutoConfiguration {

	@Bean
	@ConditionalOnMissingBean(name = "tensorflowHealthIndicator")
	@ConditionalOnBean(name = "tfModelsHealth")
	@ConditionalOnEnabledHealthIndicator("tensorflow")
	HealthIndicator tensorflowHealthIndicator(@Qualifier("tfModelsHealth") HealthCheck models) {
		return indicator(models);
	}

	@Bean
	@ConditionalOnMissingBean(name = "tensorflowPipelinesHealthIndicator")
	@ConditionalOnBean(name = "tfKafkaPipelines")
	@ConditionalOnEnabledHealthIndicator("tensorflowPipelines")
	HealthIndicator tensorflowPipelinesHealthIndicator(@Qualifier("tfKafkaPipelines") HealthCheck pipelines) {
		return indicator(pipelines);
	}

	private static HealthIndicator indicator(HealthCheck source) {
		return () -> {
			HealthCheck.Report report = source.check();
			return Health.status(report.status()).withDetails(report.details()).build();
		};
	}

}
