package io.tensorflux.repository.spi;

import java.nio.file.Path;
import java.util.function.Function;

import io.tensorflux.repository.internal.DefaultModelSources;

/** Turns locations, as users write them, into sources. Close it after the repository. */
public interface ModelSources extends AutoCloseable {

	/**
	 * Makes the sources of one application. URLs need the storage module.
	 * @param files finds the folder of a location that is not remote
	 */
	static ModelSources create(StorageOptions options, Function<String, Path> files) {
		return new DefaultModelSources(options, files);
	}

	/** Tells whether a location is in an object store or on the web. */
	static boolean isRemote(String location) {
		return location.matches("(?is)(?!file:)[a-z][a-z0-9+.-]+://.*");
	}

	/** Opens a SavedModel, an archive of one, or a place that holds numbered versions. */
	ModelSource model(String location);

	/** Opens a place whose layout is {@code NAME/VERSION/}. */
	RepositorySource repository(String location);

	/**
	 * Reads a small file at a remote location. While its store fails, this returns what
	 * was last read, also by an earlier process.
	 * @throws io.tensorflux.ModelLoadException if it has never been read
	 */
	byte[] read(String location);

	@Override
	void close();

}
