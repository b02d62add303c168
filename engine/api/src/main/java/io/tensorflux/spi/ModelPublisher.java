package io.tensorflux.spi;

import java.net.URI;
import java.nio.file.Path;
import java.util.ServiceLoader;

/**
 * Uploads an exported model to an object store. The storage module provides it, and
 * {@link ServiceLoader} finds it.
 */
public interface ModelPublisher {

	/** Uploads a SavedModel as the next version at a location, and returns its URI. */
	URI publish(Path savedModel, URI location);

}
