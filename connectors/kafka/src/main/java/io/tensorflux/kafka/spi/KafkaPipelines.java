package io.tensorflux.kafka.spi;

import java.util.List;

import io.micrometer.core.instrument.MeterRegistry;

import org.springframework.context.SmartLifecycle;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ProducerFactory;

import io.tensorflux.TfContext;
import io.tensorflux.kafka.internal.DefaultKafkaPipelines;
import io.tensorflux.serving.spi.HealthCheck;
import io.tensorflux.serving.spi.ModelCatalog;

/**
 * An application's pipelines, which must be stopped before its models close. Their health
 * is down if one has stopped, and degraded while one is paused or retries.
 */
public interface KafkaPipelines extends SmartLifecycle, HealthCheck {

	/**
	 * Makes pipelines that have not started, with the factories' client settings. A model
	 * that is served already is checked now; any other may arrive later.
	 */
	static KafkaPipelines of(List<PipelineOptions> pipelines, TfContext context, ModelCatalog catalog,
			ConsumerFactory<?, ?> consumers, ProducerFactory<?, ?> producers) {
		return new DefaultKafkaPipelines(pipelines, context, catalog, consumers, producers);
	}

	/** Publishes each pipeline's lag, records, dead letters and retries. */
	void bindTo(MeterRegistry registry);

}
