package io.tensorflux.monitoring.spi;

import java.nio.file.Path;
import java.util.Set;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;

/**
 * What is logged of a model's calls.
 *
 * @param sampleRate the share of requests and stream rows that are logged
 * @param exclude the inputs and outputs that are left out
 * @param folder where the files go, or null to use the application's sink
 * @param maxFileBytes the size at which a new file is begun
 * @param maxFiles how many files are kept
 */
public record RequestLogOptions(double sampleRate, Set<String> exclude, @Nullable Path folder, long maxFileBytes,
		int maxFiles) {

	public RequestLogOptions {
		if (!(sampleRate >= 0 && sampleRate <= 1) || maxFileBytes < 1 || maxFiles < 1) {
			throw new ConfigurationException(
					"The request log has sample-rate %s, max-file-size %s and max-files %s.".formatted(sampleRate,
							maxFileBytes, maxFiles),
					"Give a rate from 0 to 1, such as 0.01 for one percent, and at least one file and byte.");
		}
	}

}
