package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

import org.apache.commons.lang3.exception.ExceptionUtils;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;

/**
 * The objects below one location. Keys are relative to it. A failure is an
 * {@link IOException} whose message holds no secret, and which has no cause that might.
 */
interface ObjectStore extends AutoCloseable {

	Duration TIMEOUT = Duration.ofSeconds(20);

	/** Opens the store that a location names. */
	static ObjectStore open(StoreLocation location) {
		try {
			return switch (location.scheme()) {
				case "s3" -> new S3Store(location);
				case "gs" -> new GoogleStore(location);
				case "https", "http" -> new WebArchive(location);
				default -> throw new ConfigurationException("The location " + location + " has an unknown scheme.",
						"Use s3://, gs:// or https://.");
			};
		}
		catch (NoClassDefFoundError noSdk) {
			throw new ConfigurationException("The location " + location + " needs an SDK that this application lacks.",
					location.scheme().equals("s3") ? "Add software.amazon.awssdk:s3."
							: "Add com.google.apis:google-api-services-storage and com.google.auth:google-auth-library-oauth2-http.");
		}
	}

	/** Returns a system property, or else the environment variable of that name. */
	static Optional<String> setting(String name) {
		return Optional.ofNullable(System.getProperty(name, System.getenv(name)))
			.map(String::strip)
			.filter(value -> !value.isEmpty());
	}

	/** Returns the type of the innermost cause, such as {@code ConnectException}. */
	static String kind(Throwable failure) {
		return ExceptionUtils.getRootCause(failure).getClass().getSimpleName();
	}

	/**
	 * Our stores throw a plain {@link IOException} with a safe message. Of any other
	 * failure only the type is shown.
	 */
	static String safeMessage(Throwable failure) {
		boolean safe = (failure.getClass() == IOException.class && failure.getCause() == null)
				|| failure instanceof FileSystemException;
		return safe ? String.valueOf(failure.getMessage()).strip() : kind(failure);
	}

	static ModelLoadException unavailable(String doing, Throwable failure) {
		return new ModelLoadException(StatusCode.UNAVAILABLE, "Could not " + doing + ": " + safeMessage(failure) + ".",
				"Check the location, the credentials, the network and the cache's folder.", null);
	}

	/** Lists all objects, page by page. */
	List<StoredObject> list() throws IOException;

	/**
	 * Reads from a position up to a length. It fails if the object has been replaced
	 * since it was listed. An object of unknown size is read whole.
	 */
	InputStream read(StoredObject object, long from, long length) throws IOException;

	/** Reads the one object that the location itself names, without a listing. */
	InputStream readNamed() throws IOException;

	/**
	 * Tells whether the object has a checksum, and a file has the same. It asks no
	 * server.
	 */
	boolean proves(StoredObject object, Path file) throws IOException;

	/** Tells whether a downloaded file has the object's checksum, if it has one. */
	default boolean matches(StoredObject object, Path file) throws IOException {
		return object.checksum().isEmpty() || proves(object, file);
	}

	/** Writes an object, unless the key is taken. Returns whether it did. */
	boolean create(String key, Path file) throws IOException;

	@Override
	default void close() {
	}

	/**
	 * One object.
	 *
	 * @param key its key below the location
	 * @param size its length in bytes, or -1 if it can only be read whole
	 * @param revision what changes when it is replaced
	 * @param checksum the store's checksum of it, or an empty string
	 * @param modified when it was written
	 */
	record StoredObject(String key, long size, String revision, String checksum, Instant modified) {
	}

}
