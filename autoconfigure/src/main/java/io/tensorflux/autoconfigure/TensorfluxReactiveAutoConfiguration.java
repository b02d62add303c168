package io.tensorflux.autoconfigure;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

import io.tensorflux.internal.admission.SampleListener;
import io.tensorflux.internal.context.DefaultContext;
import io.tensorflux.reactive.TfClient;
import io.tensorflux.reactive.internal.batch.BatchOptions;
import io.tensorflux.reactive.internal.batch.Batcher;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Typed clients, and the options of batching. */
@AutoConfiguration
@ConditionalOnClass(TfClient.class)
public final class TensorfluxReactiveAutoConfiguration {

	@Bean
	static ClientBeans tfClientBeans(Environment environment) {
		return new ClientBeans(environment);
	}

	@Bean
	SampleListener tfBatchingRehearsal() {
		return (function, sample) -> Batcher.of(function).rehearse(sample);
	}

	/**
	 * A post-processor, so that the options are set before anything can use the context,
	 * even one of the application's own.
	 */
	@Bean
	static BeanPostProcessor tfBatchingConfigurer(Environment environment) {
		TensorfluxProperties properties = TensorfluxProperties.of(environment);
		Map<String, BatchOptions> byModel = new HashMap<>();
		properties.models()
			.forEach((name, model) -> byModel.put(name,
					options(properties.batching(), model.batching(), model.deadline())));
		BatchOptions general = options(properties.batching(),
				new TensorfluxProperties.ModelBatching(null, null, null, null, null), Duration.ZERO);
		return new BeanPostProcessor() {
			@Override
			public Object postProcessAfterInitialization(Object bean, String name) {
				if (bean instanceof DefaultContext context) {
					BatchOptions.configure(context, model -> byModel.getOrDefault(model, general));
				}
				return bean;
			}
		};
	}

	private static BatchOptions options(TensorfluxProperties.Batching all, TensorfluxProperties.ModelBatching own,
			Duration deadline) {
		return new BatchOptions(Objects.requireNonNullElse(own.enabled(), all.enabled()),
				Objects.requireNonNullElse(own.maxRows(), all.maxRows()),
				Objects.requireNonNullElse(own.maxBytes(), all.maxBytes()).toBytes(),
				Objects.requireNonNullElse(own.maxQueuedRows(), all.maxQueuedRows()), own.independentRows(), deadline);
	}

}
