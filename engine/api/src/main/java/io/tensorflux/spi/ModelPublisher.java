package io.tensorflux.spi;

import java.net.URI;
import java.nio.file.Path;
import java.util.ServiceLoader;

/**
 * Uploads an exported model to an object store. The storage module provides it, and
 * {@link ServiceLoader} finds it.
 */
public interface ModelPublisher {

	/**
	 * Makes a SavedModel's folder the next version at a location, and returns where that
	 * is.
	 */
	URI publish(Path savedModel, URI location);

}
