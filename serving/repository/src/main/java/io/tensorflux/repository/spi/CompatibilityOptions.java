package io.tensorflux.repository.spi;

import java.nio.file.Path;

import org.jspecify.annotations.Nullable;

/**
 * Whether a new version must suit the callers of the live one, and where it is noted that
 * one does not.
 *
 * @param backward whether every call that the live version answers must keep its form
 * @param statePath the folder for the notes, or null to keep them beside the versions
 * @param fallback the folder for notes that cannot be written there, if there is one
 * @param remembersLive whether callers outlast a restart, so that a version which arrived
 * meanwhile must suit them too
 */
public record CompatibilityOptions(boolean backward, @Nullable Path statePath, @Nullable Path fallback,
		boolean remembersLive) {

	public static final CompatibilityOptions DEFAULTS = new CompatibilityOptions(true, null, null, false);

}
