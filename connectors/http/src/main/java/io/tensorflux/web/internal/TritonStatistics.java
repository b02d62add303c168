package io.tensorflux.web.internal;

import java.util.List;
import java.util.Map;
import java.util.SortedMap;

import io.tensorflux.ModelVersion;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.serving.spi.batch.CallStatistics;

/**
 * Triton's statistics extension. Copying in and out is counted within
 * {@code compute_infer}.
 */
final class TritonStatistics {

	private static final Map<String, Object> NONE = duration(0, 0);

	private TritonStatistics() {
	}

	static Map<String, Object> describe(ModelVersion version, CallStatistics statistics) {
		SortedMap<Integer, CallStatistics.Tally> runs = statistics.runsByRows();
		long count = runs.values().stream().mapToLong(CallStatistics.Tally::count).sum();
		long nanos = runs.values().stream().mapToLong(CallStatistics.Tally::nanos).sum();
		return JsonBody.object("name", version.name(), "version", Long.toString(version.version()), "last_inference",
				statistics.lastCallMillis(), "inference_count", statistics.answeredRows(), "execution_count", count,
				"inference_stats",
				JsonBody.object("success", duration(statistics.succeeded), "fail", duration(statistics.failed), "queue",
						duration(statistics.queued), "compute_input", NONE, "compute_infer", duration(count, nanos),
						"compute_output", NONE, "cache_hit", NONE, "cache_miss", NONE),
				"response_stats", Map.of(), "batch_stats",
				runs.entrySet()
					.stream()
					.map(size -> JsonBody.object("batch_size", size.getKey(), "compute_input", NONE, "compute_infer",
							duration(size.getValue()), "compute_output", NONE))
					.toList(),
				"memory_usage", List.of());
	}

	private static Map<String, Object> duration(CallStatistics.Tally tally) {
		return duration(tally.count(), tally.nanos());
	}

	private static Map<String, Object> duration(long count, long nanos) {
		return JsonBody.object("count", count, "ns", nanos);
	}

}
