package io.tensorflux.repository.spi;

import java.nio.file.Path;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.Function;
import java.util.function.Supplier;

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

	/** Describes a fault, such as an outage, during which the versions stay known. */
	default Optional<String> fault() {
		return Optional.empty();
	}

	/** Returns the place for notes beside the versions, if there can be one. */
	default Optional<ModelState> state() {
		return Optional.empty();
	}

	/** Tells whether nothing is there yet, so that a server may start and wait. */
	boolean isEmpty();

	/**
	 * One version, as it was listed.
	 *
	 * @param files describes its files as they are now, so that a change shows
	 * @param fingerprint names what its files hold. It may read them all, and is empty if
	 * it cannot.
	 * @param fetch returns a local folder or archive that holds it until the lease is
	 * closed. It may take long, and may download on those threads.
	 */
	record Version(Supplier<FolderState> files, Supplier<Optional<String>> fingerprint,
			Function<ContextThreads, Lease<Path>> fetch) {
	}

}
