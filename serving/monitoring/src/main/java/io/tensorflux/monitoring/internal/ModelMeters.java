package io.tensorflux.monitoring.internal;

import java.util.concurrent.atomic.LongAdder;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;

/** Registers meters that are tagged with one model's name. */
record ModelMeters(String model, MeterRegistry registry) {

	/** Counts outside the registry, so that one that is bound later misses nothing. */
	LongAdder counter(String name, String description, String... tags) {
		LongAdder count = new LongAdder();
		FunctionCounter.builder(name, count, LongAdder::sum)
			.description(description)
			.tags(Tags.of(tags).and("model", this.model))
			.register(this.registry);
		return count;
	}

	MultiGauge gauges(String name, String description) {
		return MultiGauge.builder(name).description(description).tag("model", this.model).register(this.registry);
	}

}
