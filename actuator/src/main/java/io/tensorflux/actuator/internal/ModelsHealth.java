package io.tensorflux.actuator.internal;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.internal.json.JsonBody;
import io.tensorflux.internal.model.ModelFolders;

/**
 * Lists the models, refused versions and storage faults. Neither of the last two stops
 * answers, so it is never down. Spring leaves a status that it does not know out of the
 * overall one.
 */
public final class ModelsHealth implements HealthIndicator {

	private final ModelRepository repository;

	public ModelsHealth(ModelRepository repository) {
		this.repository = repository;
	}

	@Override
	public Health health() {
		List<String> faults = this.repository.storageFaults().stream().map(ModelFolders::withoutFolders).toList();
		Map<String, List<Long>> models = new TreeMap<>();
		this.repository.models()
			.forEach(model -> models.put(model.name(), model.versions().stream().map(ModelVersion::version).toList()));
		return (faults.isEmpty() ? Health.up() : Health.status("DEGRADED")).withDetail("models", models)
			.withDetail("refused",
					this.repository.status()
						.stream()
						.filter(status -> status.refusal().isPresent())
						.map(status -> JsonBody.object("model", status.model(), "version", status.version(), "reason",
								ModelFolders.withoutFolders(status.detail())))
						.toList())
			.withDetail("storageFaults", faults)
			.build();
	}

}
