package io.tensorflux.kafka.spi;

import java.util.LinkedHashMap;
import java.util.Map;

import io.tensorflux.serving.spi.HealthCheck;
import io.tensorflux.spi.ModelFolders;

/** Down if a pipeline has stopped, and degraded while one retries. */
public final class PipelinesHealth implements HealthCheck {

	private final Pipelines pipelines;

	public PipelinesHealth(Pipelines pipelines) {
		this.pipelines = pipelines;
	}

	@Override
	public Report check() {
		Map<String, Object> details = new LinkedHashMap<>();
		boolean retrying = false;
		boolean stopped = false;
		for (Pipeline pipeline : this.pipelines.all) {
			String halt = (pipeline.halt != null || pipeline.container.isInExpectedState()) ? pipeline.halt
					: "Its consumer failed; the log says why.";
			String fault = pipeline.faults.values().stream().findAny().map(ModelFolders::withoutFolders).orElse(null);
			stopped |= halt != null;
			details.put(pipeline.options.name(),
					(halt != null) ? "stopped: " + halt : ((fault != null) ? "retrying: " + fault : "running"));
			retrying |= fault != null;
		}
		return new Report(stopped ? "DOWN" : (retrying ? "DEGRADED" : "UP"), details);
	}

}
