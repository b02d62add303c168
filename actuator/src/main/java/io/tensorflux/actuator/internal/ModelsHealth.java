package io.tensorflux.actuator.internal;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.TfContext;
import io.tensorflux.VersionStatus;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.serving.spi.HealthCheck;
import io.tensorflux.support.ModelFolders;

/**
 * Lists the models, the versions that are loading or refused, storage faults and stuck
 * work. None of those stops all answers, so it is never down. Spring leaves a status that
 * it does not know out of the overall one.
 */
public final class ModelsHealth implements HealthCheck {

	private final TfContext context;

	private final ModelRepository repository;

	public ModelsHealth(TfContext context, ModelRepository repository) {
		this.context = context;
		this.repository = repository;
	}

	@Override
	public Report check() {
		List<String> faults = this.repository.storageFaults().stream().map(ModelFolders::withoutFolders).toList();
		Map<String, List<Long>> models = new TreeMap<>();
		this.repository.models()
			.forEach(model -> models.put(model.name(), model.versions().stream().map(ModelVersion::version).toList()));
		List<String> stuck = StuckWork.find(this.context, this.repository);
		List<VersionStatus> versions = this.repository.status();
		boolean loadTimedOut = versions.stream()
			.flatMap(status -> status.refusal().stream())
			.anyMatch(reason -> reason.code() == StatusCode.DEADLINE_EXCEEDED);
		return new Report((faults.isEmpty() && stuck.isEmpty() && !loadTimedOut) ? "UP" : "DEGRADED",
				JsonBody.object("models", models, "loading",
						versions.stream()
							.filter(status -> status.state() == VersionStatus.State.LOADING)
							.map(status -> JsonBody.object("model", status.model(), "version", status.version()))
							.toList(),
						"refused",
						versions.stream()
							.filter(status -> status.refusal().isPresent())
							.map(status -> JsonBody.object("model", status.model(), "version", status.version(),
									"reason", ModelFolders.withoutFolders(status.detail())))
							.toList(),
						"storageFaults", faults, "stuck", stuck));
	}

}
