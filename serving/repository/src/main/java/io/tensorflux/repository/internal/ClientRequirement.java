package io.tensorflux.repository.internal;

import java.util.Objects;
import java.util.function.Consumer;

import io.tensorflux.ModelVersion;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.serving.spi.VersionSelector;

/**
 * What a caller, such as a typed client, needs of each version that it can reach.
 *
 * @param selector how it picks a version
 * @param check throws if a version does not fit
 */
record ClientRequirement(VersionSelector selector, Consumer<ModelVersion> check) {

	boolean reaches(long version, boolean highest, ModelOptions options) {
		if (!this.selector.label().isEmpty()) {
			return Objects.equals(options.labels().get(this.selector.label()), version);
		}
		return (this.selector.version() >= 0) ? this.selector.version() == version
				: highest || options.weights(options.labels()).containsKey(version);
	}

	/** Tells whether the caller would be left with nothing without this version. */
	boolean pins(long version, ModelOptions options) {
		return !this.selector.equals(VersionSelector.DEFAULT) && reaches(version, false, options);
	}

}
