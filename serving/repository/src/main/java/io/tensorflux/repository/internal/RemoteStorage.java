package io.tensorflux.repository.internal;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ServiceLoader;

/**
 * Opens locations that are no files. The storage module provides it, through a
 * {@link Provider} that {@link ServiceLoader} finds.
 */
public interface RemoteStorage extends AutoCloseable {

	ModelSource model(String location);

	RepositorySource repository(String location);

	@Override
	void close();

	/** Makes the storage of one application. */
	interface Provider {

		RemoteStorage create(Options options);

	}

	/**
	 * How stores are watched and copied.
	 *
	 * @param pollInterval how often each is listed, or zero for never
	 * @param quietPeriod how long a version's objects must stay unchanged before it
	 * counts
	 * @param cache the folder for downloaded versions
	 * @param cacheBytes how much that may hold
	 */
	record Options(Duration pollInterval, Duration quietPeriod, Path cache, long cacheBytes) {
	}

}
