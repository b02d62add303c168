package io.tensorflux.autoconfigure;

import java.util.Objects;
import java.util.stream.Stream;

import io.micrometer.core.instrument.binder.MeterBinder;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ProducerFactory;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;
import io.tensorflux.kafka.spi.KafkaPipelines;
import io.tensorflux.kafka.spi.PipelineOptions;
import io.tensorflux.serving.spi.ModelCatalog;

/** Runs the pipelines under {@code tensorflux.kafka.pipelines}, if there are any. */
@AutoConfiguration(after = TensorfluxAutoConfiguration.class)
@ConditionalOnClass(KafkaPipelines.class)
@Conditional(TensorfluxKafkaAutoConfiguration.AnyPipeline.class)
public final class TensorfluxKafkaAutoConfiguration {

	@Bean
	@ConditionalOnMissingBean
	KafkaPipelines tfKafkaPipelines(TfContext context, TensorfluxProperties properties, ModelRepository repository,
			ObjectProvider<TracedFunction> functions, ConsumerFactory<?, ?> consumers, ProducerFactory<?, ?> producers,
			Environment environment) {
		// Spring Boot fills in read_uncommitted, so only the environment tells whether
		// the user chose it.
		boolean isolationIsChosen = Stream.of("isolation-level", "properties.isolation.level")
			.anyMatch(name -> Binder.get(environment).bind("spring.kafka.consumer." + name, String.class).isBound());
		ModelCatalog catalog = ModelCatalog.of(repository, name -> true, () -> functions.stream().toList());
		return KafkaPipelines.of(properties.kafka().pipelines().entrySet().stream().map(entry -> {
			TensorfluxProperties.Pipeline given = entry.getValue();
			return new PipelineOptions(entry.getKey(), Objects.toString(given.model(), ""), given.signature(),
					Objects.toString(given.from(), ""), Objects.toString(given.to(), ""), given.deadLetter(),
					given.exactlyOnce(), !isolationIsChosen, given.concurrency(),
					given.missing() == TensorfluxProperties.MissingNumber.NAN, given.transactionIdPrefix());
		}).toList(), context, catalog, consumers, producers);
	}

	@Bean
	@ConditionalOnMissingBean(name = "tfPipelineMetrics")
	@ConditionalOnBooleanProperty(name = "tensorflux.meters.enabled", matchIfMissing = true)
	MeterBinder tfPipelineMetrics(KafkaPipelines pipelines) {
		return pipelines::bindTo;
	}

	static final class AnyPipeline implements Condition {

		@Override
		public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
			return !TensorfluxProperties.of(context.getEnvironment()).kafka().pipelines().isEmpty();
		}

	}

}
