package io.tensorflux.serving.spi.repository;

import java.util.Set;

/**
 * Models that something other than the properties puts into the repository, so that they
 * may have properties but no location.
 *
 * @param names their names
 */
public record ExternalModels(Set<String> names) {
}
