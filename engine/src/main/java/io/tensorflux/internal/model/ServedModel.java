package io.tensorflux.internal.model;

import java.util.List;
import java.util.Map;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;

/**
 * A model of the repository.
 *
 * @param name its name
 * @param versions the versions being served, the highest first
 * @param labels the version that each label names
 */
record ServedModel(String name, List<ModelVersion> versions, Map<String, Long> labels) implements TfModel {

	@Override
	public ModelVersion version(long version) {
		return this.versions.stream()
			.filter(served -> served.version() == version)
			.findFirst()
			.orElseThrow(() -> new UnknownNameException(
					"The model '%s' is not serving a version %s.".formatted(this.name, version),
					this.versions.stream().map(ModelVersion::version).toList()));
	}

	@Override
	public ModelVersion labelled(String label) {
		Long version = this.labels.get(label);
		if (version == null) {
			throw new UnknownNameException("The model '%s' has no label '%s'.".formatted(this.name, label),
					this.labels.keySet());
		}
		return version(version);
	}

	@Override
	public GraphFunction function(String signature) {
		return this.versions.get(0).function(signature);
	}

	@Override
	public String toString() {
		return "model '" + this.name + "'";
	}
}
