package io.tensorflux.serving.spi.batch;

import java.time.Duration;
import java.util.Map;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;

/**
 * How the calls of one model are batched.
 *
 * @param mergeCallers whether different callers' rows may share a batch
 * @param maxRows the rows in one batch
 * @param maxBytes the input bytes in one batch of several rows
 * @param maxQueuedRows the rows that may wait before single calls are refused
 * @param independentRows false forbids batching; true allows it where the graph neither
 * proves nor disproves that it is safe
 * @param deadline how long a caller waits, or zero for no limit
 * @param padding the value, as text, with which each of these inputs may be padded
 */
public record BatchOptions(boolean mergeCallers, int maxRows, long maxBytes, int maxQueuedRows,
		@Nullable Boolean independentRows, Duration deadline, Map<String, String> padding) {

	public static final BatchOptions DEFAULTS = new BatchOptions(false, 256, 2 << 20, 4096, null, Duration.ZERO);

	/** Makes options without padding. */
	public BatchOptions(boolean mergeCallers, int maxRows, long maxBytes, int maxQueuedRows,
			@Nullable Boolean independentRows, Duration deadline) {
		this(mergeCallers, maxRows, maxBytes, maxQueuedRows, independentRows, deadline, Map.of());
	}

	public BatchOptions {
		if (maxRows < 1 || maxBytes < 1 || maxBytes > 1 << 30 || maxQueuedRows < 1 || deadline.isNegative()) {
			throw new ConfigurationException(
					"Batching has max-rows %s, max-bytes %s, max-queued-rows %s and a deadline of %s."
						.formatted(maxRows, maxBytes, maxQueuedRows, deadline),
					"Give at least one row for each, from 1 byte to 1GB, and no negative time.");
		}
	}

}
