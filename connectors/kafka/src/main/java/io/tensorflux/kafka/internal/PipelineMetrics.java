package io.tensorflux.kafka.internal;

import java.util.concurrent.atomic.LongAdder;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;

/** Publishes each pipeline's lag, throughput, dead letters and retries. */
public final class PipelineMetrics implements MeterBinder {

	private final Pipelines pipelines;

	public PipelineMetrics(Pipelines pipelines) {
		this.pipelines = pipelines;
	}

	@Override
	public void bindTo(MeterRegistry registry) {
		for (Pipeline pipeline : this.pipelines.all) {
			Tags tags = Tags.of("pipeline", pipeline.options.name());
			Gauge.builder("tensorflux.kafka.lag", pipeline, Pipeline::lag)
				.description("Records that this process's partitions are behind")
				.tags(tags)
				.register(registry);
			FunctionCounter.builder("tensorflux.kafka.records", pipeline.answered, LongAdder::sum)
				.description("Records answered or passed on, and committed")
				.tags(tags)
				.register(registry);
			FunctionCounter.builder("tensorflux.kafka.dead.letters", pipeline.deadLetters, LongAdder::sum)
				.description("Bad records sent to the dead-letter topic")
				.tags(tags)
				.register(registry);
			FunctionCounter.builder("tensorflux.kafka.retries", pipeline.retries, LongAdder::sum)
				.description("Passing faults")
				.tags(tags)
				.register(registry);
		}
	}

}
