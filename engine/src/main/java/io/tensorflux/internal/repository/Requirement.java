package io.tensorflux.internal.repository;

import java.util.Objects;
import java.util.function.Consumer;

import io.tensorflux.ModelVersion;

/**
 * What a caller, such as a typed client, needs of each version that it can reach.
 *
 * @param route how it picks a version
 * @param check throws if a version does not fit
 */
record Requirement(Route route, Consumer<ModelVersion> check) {

	boolean reaches(long version, boolean highest, ModelOptions options) {
		if (!this.route.label().isEmpty()) {
			return Objects.equals(options.labels().get(this.route.label()), version);
		}
		return (this.route.version() >= 0) ? this.route.version() == version
				: highest || options.weights(options.labels()).containsKey(version);
	}

	/** Tells whether the caller would be left with nothing without this version. */
	boolean pins(long version, ModelOptions options) {
		return !this.route.equals(Route.DEFAULT) && reaches(version, false, options);
	}

}
