package io.tensorflux.autoconfigure;

import java.util.Objects;
import java.util.stream.Stream;

import io.micrometer.core.instrument.binder.MeterBinder;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ProducerFactory;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;
import io.tensorflux.kafka.internal.Pipeline;
import io.tensorflux.kafka.internal.PipelineMetrics;
import io.tensorflux.kafka.internal.PipelineOptions;
import io.tensorflux.kafka.internal.Pipelines;
import io.tensorflux.kafka.internal.PipelinesHealth;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;

/** Runs the pipelines under {@code tensorflux.kafka.pipelines}, if there are any. */
@AutoConfiguration(after = TensorfluxAutoConfiguration.class)
@ConditionalOnClass(Pipelines.class)
@Conditional(TensorfluxKafkaAutoConfiguration.AnyPipeline.class)
public final class TensorfluxKafkaAutoConfiguration {

	@Bean
	Pipelines tfKafkaPipelines(TfContext context, TensorfluxProperties properties, ModelRepository repository,
			ObjectProvider<TracedFunction> functions, ConsumerFactory<?, ?> consumers, ProducerFactory<?, ?> producers,
			Environment environment) {
		// Spring Boot fills in read_uncommitted, so only the environment tells whether
		// the user chose it.
		boolean isolationIsChosen = Stream.of("isolation-level", "properties.isolation.level")
			.anyMatch(name -> Binder.get(environment).bind("spring.kafka.consumer." + name, String.class).isBound());
		ModelCatalog catalog = new ModelCatalog(repository, name -> true, () -> functions.stream().toList());
		return new Pipelines(properties.kafka().pipelines().entrySet().stream().map(entry -> {
			TensorfluxProperties.Pipeline given = entry.getValue();
			PipelineOptions options = new PipelineOptions(entry.getKey(), Objects.toString(given.model(), ""),
					given.signature(), Objects.toString(given.from(), ""), Objects.toString(given.to(), ""),
					given.deadLetter(), given.exactlyOnce(), !isolationIsChosen, given.concurrency(),
					given.missing() == TensorfluxProperties.MissingNumber.NAN);
			return new Pipeline(options, Invoker.of(context), catalog, consumers, producers);
		}).toList());
	}

	@Bean
	PipelinesHealth tfPipelinesHealth(Pipelines pipelines) {
		return new PipelinesHealth(pipelines);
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
