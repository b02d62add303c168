package io.tensorflux.kafka.spi;

import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

import io.tensorflux.spi.ModelFolders;

/** Down if a pipeline has stopped, and degraded while one retries. */
public final class PipelinesHealth implements HealthIndicator {

	private final Pipelines pipelines;

	public PipelinesHealth(Pipelines pipelines) {
		this.pipelines = pipelines;
	}

	@Override
	public Health health() {
		Health.Builder health = Health.up();
		boolean stopped = false;
		for (Pipeline pipeline : this.pipelines.all) {
			String halt = (pipeline.halt != null || pipeline.container.isInExpectedState()) ? pipeline.halt
					: "Its consumer failed; the log says why.";
			String fault = pipeline.faults.values().stream().findAny().map(ModelFolders::withoutFolders).orElse(null);
			stopped |= halt != null;
			health.withDetail(pipeline.options.name(),
					(halt != null) ? "stopped: " + halt : ((fault != null) ? "retrying: " + fault : "running"));
			if (fault != null) {
				health.status("DEGRADED");
			}
		}
		return (stopped ? health.down() : health).build();
	}

}
