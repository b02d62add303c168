package io.tensorflux.actuator.internal;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.TfContext;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.serving.spi.HealthCheck;
import io.tensorflux.serving.spi.Invoker;

/**
 * Lists the models, the versions that are loading or refused, storage faults and stuck
 * work. None of these stops all answers, so the worst status is {@code DEGRADED}, which
 * Spring Boot leaves out of the application's overall status.
 */
public record ModelsHealth(TfContext context, ModelRepository repository) implements HealthCheck {

	/** Describes the calls and loads whose kernels TensorFlow cannot stop. */
	static List<String> stuckWork(TfContext context, ModelRepository repository) {
		return Stream
			.concat(Invoker.of(context).stuckCalls().stream().map(function -> "a call of " + function),
					(repository instanceof ManagedRepository ours) ? ours.stuckLoads().stream() : Stream.empty())
			.sorted()
			.toList();
	}

	@Override
	public Report check() {
		List<String> faults = this.repository.storageFaults().stream().map(ModelFolders::withoutFolders).toList();
		Map<String, List<Long>> models = new TreeMap<>();
		this.repository.models()
			.forEach(model -> models.put(model.name(), model.versions().stream().map(ModelVersion::version).toList()));
		List<String> stuck = stuckWork(this.context, this.repository);
		List<VersionStatus> versions = this.repository.status();
		boolean loadTimedOut = versions.stream()
			.flatMap(status -> status.refusal().stream())
			.anyMatch(reason -> reason.code() == StatusCode.DEADLINE_EXCEEDED);
		boolean unserved = versions.stream()
			.anyMatch(status -> status.refusal().isPresent() && !models.containsKey(status.model()));
		List<?> loading = versions.stream()
			.filter(status -> status.state() == VersionStatus.State.LOADING)
			.map(status -> Map.of("model", status.model(), "version", status.version()))
			.toList();
		List<?> refused = versions.stream()
			.filter(status -> status.refusal().isPresent())
			.map(status -> Map.of("model", status.model(), "version", status.version(), "reason",
					ModelFolders.withoutFolders(status.detail())))
			.toList();
		// These are plain maps, since the application's own Jackson may be an older one.
		return new Report((faults.isEmpty() && stuck.isEmpty() && !loadTimedOut && !unserved) ? "UP" : "DEGRADED",
				new TreeMap<>(Map.of("models", models, "loading", loading, "refused", refused, "storageFaults", faults,
						"stuck", stuck)));
	}

}
