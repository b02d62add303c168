package io.tensorflux.internal.support;

import java.util.Objects;

/** Knows the version of Tensorflux. */
public final class Release {

	private Release() {
	}

	/** Reads it from the jar's manifest, which classes in a build folder do not have. */
	public static String version() {
		return Objects.requireNonNullElse(Release.class.getPackage().getImplementationVersion(), "unpackaged");
	}

}
