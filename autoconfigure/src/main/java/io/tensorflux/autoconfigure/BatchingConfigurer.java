package io.tensorflux.autoconfigure;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

import org.springframework.beans.factory.config.BeanPostProcessor;

import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.spi.ManagedContext;

/**
 * Gives the invoker of each context the options of batching. It is a post-processor, so
 * that they are set before anything can use the context, even one of the application's
 * own.
 */
final class BatchingConfigurer implements BeanPostProcessor {

	private final Map<String, BatchOptions> byModel = new HashMap<>();

	private final BatchOptions general;

	BatchingConfigurer(TensorfluxProperties properties) {
		properties.models()
			.forEach((name, model) -> this.byModel.put(name,
					options(properties.batching(), model.batching(), model.deadline())));
		this.general = options(properties.batching(),
				new TensorfluxProperties.ModelBatching(null, null, null, null, null, Map.of()), Duration.ZERO);
	}

	@Override
	public Object postProcessAfterInitialization(Object bean, String name) {
		if (bean instanceof ManagedContext context) {
			Invoker.of(context).configure(model -> this.byModel.getOrDefault(model, this.general));
		}
		return bean;
	}

	private static BatchOptions options(TensorfluxProperties.Batching all, TensorfluxProperties.ModelBatching own,
			Duration deadline) {
		return new BatchOptions(Objects.requireNonNullElse(own.enabled(), all.enabled()),
				Objects.requireNonNullElse(own.maxRows(), all.maxRows()),
				Objects.requireNonNullElse(own.maxBytes(), all.maxBytes()).toBytes(),
				Objects.requireNonNullElse(own.maxQueuedRows(), all.maxQueuedRows()), own.independentRows(), deadline,
				own.padding());
	}

}
