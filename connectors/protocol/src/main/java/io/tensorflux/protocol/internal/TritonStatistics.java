package io.tensorflux.protocol.internal;

import java.util.List;
import java.util.Map;
import java.util.SortedMap;

import tools.jackson.databind.node.ObjectNode;

import io.tensorflux.ModelVersion;
import io.tensorflux.serving.spi.batch.CallStatistics;

import static io.tensorflux.protocol.internal.JsonTrees.object;

/**
 * Triton's statistics extension. Copying in and out is counted within
 * {@code compute_infer}.
 */
final class TritonStatistics {

	private static final ObjectNode NONE = duration(0, 0);

	private TritonStatistics() {
	}

	static ObjectNode describe(ModelVersion version, CallStatistics statistics) {
		SortedMap<Integer, CallStatistics.Tally> runs = statistics.runsByRows();
		long count = runs.values().stream().mapToLong(CallStatistics.Tally::count).sum();
		long nanos = runs.values().stream().mapToLong(CallStatistics.Tally::nanos).sum();
		return object("name", version.name(), "version", Long.toString(version.version()), "last_inference",
				statistics.lastCallMillis(), "inference_count", statistics.answeredRows(), "execution_count", count,
				"inference_stats",
				object("success", duration(statistics.succeeded()), "fail", duration(statistics.failed()), "queue",
						duration(statistics.queued()), "compute_input", NONE, "compute_infer", duration(count, nanos),
						"compute_output", NONE, "cache_hit", NONE, "cache_miss", NONE),
				"response_stats", Map.of(), "batch_stats",
				runs.entrySet()
					.stream()
					.map(size -> object("batch_size", size.getKey(), "compute_input", NONE, "compute_infer",
							duration(size.getValue()), "compute_output", NONE))
					.toList(),
				"memory_usage", List.of());
	}

	private static ObjectNode duration(CallStatistics.Tally tally) {
		return duration(tally.count(), tally.nanos());
	}

	private static ObjectNode duration(long count, long nanos) {
		return object("count", count, "ns", nanos);
	}

}
