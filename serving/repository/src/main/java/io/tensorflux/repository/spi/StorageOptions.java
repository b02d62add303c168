package io.tensorflux.repository.spi;

import java.nio.file.Path;
import java.time.Duration;

/**
 * How object stores are watched and copied.
 *
 * @param pollInterval how often each location is listed, or zero for never
 * @param quietPeriod how long a version's objects must stay unchanged before it counts
 * @param cache the folder for downloaded versions
 * @param cacheBytes how much that folder may hold
 */
public record StorageOptions(Duration pollInterval, Duration quietPeriod, Path cache, long cacheBytes) {
}
