package io.tensorflux.repository.spi;

import java.nio.file.Path;
import java.util.Optional;
import java.util.SortedMap;

import io.tensorflux.ModelLoadException;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.Lease;

/**
 * Where one model's versions come from, such as a folder or a prefix in a bucket. Its
 * {@code toString} names that place, without secrets.
 */
public interface ModelSource extends WatchedSource {

	/**
	 * Returns the versions, the highest first, or throws {@link ModelLoadException} if
	 * there is none. It waits for no network.
	 */
	SortedMap<Long, Version> versions();

	/**
	 * Returns what is wrong with the storage although its versions are known, as during
	 * an outage.
	 */
	default Optional<String> fault() {
		return Optional.empty();
	}

	/** Tells whether nothing is there yet, so that a server may start and wait. */
	boolean isEmpty();

	/** One version, as it was listed. */
	interface Version {

		/** Describes its files, so that a change shows. */
		FolderState files();

		/**
		 * Returns a local folder or archive that holds it, which stays until the lease is
		 * closed. It may take long, and may download on those threads.
		 */
		Lease<Path> fetch(ContextThreads threads);

	}

}
