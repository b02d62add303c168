package io.tensorflux.autoconfigure;

import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.TracedFunction;
import io.tensorflux.kafka.internal.Pipeline;
import io.tensorflux.kafka.internal.PipelineMetrics;
import io.tensorflux.kafka.internal.PipelineOptions;
import io.tensorflux.kafka.internal.Pipelines;
import io.tensorflux.kafka.internal.PipelinesHealth;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ProducerFactory;

/** Runs the pipelines under {@code tensorflux.kafka.pipelines}, if there are any. */
@AutoConfiguration(after = TensorfluxAutoConfiguration.class)
@ConditionalOnClass(Pipelines.class)
@Conditional(TensorfluxKafkaAutoConfiguration.AnyPipeline.class)
public final class TensorfluxKafkaAutoConfiguration {

	@Bean
	Pipelines tfKafkaPipelines(TensorfluxProperties properties, ModelRepository repository,
			ObjectProvider<TracedFunction> functions, ConsumerFactory<?, ?> consumers,
			ProducerFactory<?, ?> producers) {
		return new Pipelines(properties.kafka().pipelines().entrySet().stream().map(entry -> {
			TensorfluxProperties.Pipeline given = entry.getValue();
			PipelineOptions options = new PipelineOptions(entry.getKey(), Objects.toString(given.model(), ""),
					given.signature(), Objects.toString(given.from(), ""), Objects.toString(given.to(), ""),
					given.deadLetter(), given.exactlyOnce(), given.concurrency());
			return new Pipeline(options, function(options, repository, functions), consumers, producers);
		}).toList());
	}

	/**
	 * As for a client, a model comes before a function of its name. A model may also
	 * appear later.
	 */
	private static Supplier<GraphFunction> function(PipelineOptions options, ModelRepository repository,
			ObjectProvider<TracedFunction> functions) {
		Supplier<GraphFunction> model = () -> repository.model(options.model()).function(options.signature());
		if (repository.models().stream().anyMatch(served -> served.name().equals(options.model()))) {
			GraphFunction checked = model.get();
			return () -> checked;
		}
		Optional<TracedFunction> function = functions.stream()
			.filter(found -> found.name().equals(options.model()))
			.findFirst();
		if (function.filter(found -> !found.isDeclared()).isPresent()) {
			throw new ConfigurationException("The Kafka pipeline '" + options.name() + "' is for the " + function.get()
					+ ", which is not fully declared.", "Give each operand a type and a shape with @TfInput.");
		}
		return function.isPresent() ? function::get : model;
	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(HealthIndicator.class)
	@Conditional(AnyPipeline.class)
	static class OnHealth {

		@Bean
		@ConditionalOnEnabledHealthIndicator("tensorflowPipelines")
		PipelinesHealth tensorflowPipelinesHealthIndicator(Pipelines pipelines) {
			return new PipelinesHealth(pipelines);
		}

	}

	@Configuration(proxyBeanMethods = false)
	@ConditionalOnClass(MeterBinder.class)
	@ConditionalOnBooleanProperty(name = "tensorflux.meters.enabled", matchIfMissing = true)
	@Conditional(AnyPipeline.class)
	static class OnMicrometer {

		@Bean
		PipelineMetrics tfPipelineMetrics(Pipelines pipelines) {
			return new PipelineMetrics(pipelines);
		}

	}

	static final class AnyPipeline implements org.springframework.context.annotation.Condition {

		@Override
		public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
			return !TensorfluxProperties.of(context.getEnvironment()).kafka().pipelines().isEmpty();
		}

	}

}
