package io.tensorflux.spi;

import java.time.Duration;
import java.util.Set;

/**
 * How a SavedModel is loaded.
 *
 * @param tags which of its MetaGraphs to take. With none, it is the only one, or the one
 * for serving.
 * @param timeout when to stop an initialiser that loops or waits, or zero for never
 * @param maxUnpackedBytes how much an archive may hold
 */
public record LoadOptions(Set<String> tags, Duration timeout, long maxUnpackedBytes) {

	public static final LoadOptions DEFAULTS = new LoadOptions(Set.of(), Duration.ZERO, 20L << 30);

}
