package io.tensorflux.repository.internal;

import java.util.ServiceLoader;

import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.StorageOptions;

/** The storage module's entry point, which {@link ServiceLoader} finds. */
public interface RemoteStorage {

	/** Returns what opens the URLs of one application. */
	ModelSources open(StorageOptions options);

}
