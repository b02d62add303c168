package io.tensorflux.storage.internal;

import java.io.IOException;
import java.nio.file.FileSystemException;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;

/**
 * Describes the faults of a store without quoting it or its SDK, which could show a
 * secret.
 */
final class StoreFaults {

	private StoreFaults() {
	}

	/** Returns the type of the innermost cause, such as {@code ConnectException}. */
	static String kind(Throwable failure) {
		Throwable cause = failure;
		while (cause.getCause() != null) {
			cause = cause.getCause();
		}
		return cause.getClass().getSimpleName();
	}

	/**
	 * Our stores throw a plain {@link IOException} with a safe message. Of any other
	 * failure only the type is shown.
	 */
	static ModelLoadException unavailable(String doing, Throwable failure) {
		boolean safe = (failure.getClass() == IOException.class && failure.getCause() == null)
				|| failure instanceof FileSystemException;
		return new ModelLoadException(
				StatusCode.UNAVAILABLE, "Could not " + doing + ": "
						+ (safe ? String.valueOf(failure.getMessage()).strip() : kind(failure)) + ".",
				"Check the location, the credentials, the network and the cache's folder.", null);
	}

}
