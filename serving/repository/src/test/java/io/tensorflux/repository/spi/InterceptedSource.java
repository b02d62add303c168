package io.tensorflux.repository.spi;

import java.nio.file.Path;
import java.util.SortedMap;
import java.util.concurrent.Callable;

/** A folder of versions that runs an action before each listing. */
record InterceptedSource(Path folder, Callable<?> beforeListing) implements ModelSource {

	@Override
	public SortedMap<Long, Version> versions() {
		try {
			this.beforeListing.call();
		}
		catch (Exception failure) {
			throw new IllegalStateException(failure);
		}
		return RepositoryFixture.sources().model(this.folder.toString()).versions();
	}

	@Override
	public boolean isEmpty() {
		return false;
	}

}
