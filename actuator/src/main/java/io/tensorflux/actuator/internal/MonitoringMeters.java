package io.tensorflux.actuator.internal;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.DoubleSupplier;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.binder.MeterBinder;

import io.tensorflux.monitoring.internal.Monitoring;
import io.tensorflux.monitoring.internal.traffic.Readings;

/** Publishes the figures of rollouts, drift and request logs. */
public final class MonitoringMeters implements MeterBinder {

	private final Monitoring monitoring;

	public MonitoringMeters(Monitoring monitoring) {
		this.monitoring = monitoring;
	}

	@Override
	public void bindTo(MeterRegistry registry) {
		Map<Readings.Reading, Meter> meters = new HashMap<>();
		this.monitoring.readings().listen(new Readings.Listener() {
			@Override
			public void added(Readings.Reading reading) {
				List<Tag> tags = reading.tags()
					.entrySet()
					.stream()
					.map(tag -> Tag.of(tag.getKey(), tag.getValue()))
					.toList();
				meters.put(reading,
						reading.counter()
								? FunctionCounter.builder(reading.name(), reading.value(), DoubleSupplier::getAsDouble)
									.description(reading.description())
									.tags(tags)
									.register(registry)
								: Gauge.builder(reading.name(), reading.value(), DoubleSupplier::getAsDouble)
									.description(reading.description())
									.tags(tags)
									.register(registry));
			}

			@Override
			public void removed(Readings.Reading reading) {
				Optional.ofNullable(meters.remove(reading)).ifPresent(registry::remove);
			}
		});
	}

}
