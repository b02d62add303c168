package io.tensorflux.kafka.internal;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import io.tensorflux.serving.spi.HealthCheck;

/** Down if a pipeline has stopped, and degraded while one is paused or retries. */
public final class PipelinesHealth implements HealthCheck {

	private final Pipelines pipelines;

	public PipelinesHealth(Pipelines pipelines) {
		this.pipelines = pipelines;
	}

	@Override
	public Report check() {
		Map<String, Object> details = new LinkedHashMap<>();
		Set<String> healths = new HashSet<>();
		for (Pipeline pipeline : this.pipelines.all) {
			Pipeline.Status status = pipeline.status();
			healths.add(status.health());
			details.put(pipeline.options.name(), status.text());
		}
		return new Report(Stream.of("DOWN", "DEGRADED").filter(healths::contains).findFirst().orElse("UP"), details);
	}

}
