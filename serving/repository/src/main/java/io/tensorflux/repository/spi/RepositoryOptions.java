package io.tensorflux.repository.spi;

import java.time.Duration;

import io.tensorflux.ConfigurationException;

/**
 * The settings that all models of a repository share.
 *
 * @param quietPeriod how long a version's files must stay unchanged before it is loaded
 * @param loadTimeout how long loading and checking a version may take, or zero for no
 * limit
 * @param maxUnpackedBytes how much the archive of one version may hold
 */
public record RepositoryOptions(Duration quietPeriod, Duration loadTimeout, long maxUnpackedBytes) {

	public RepositoryOptions {
		if (loadTimeout.isNegative()) {
			throw new ConfigurationException("The load timeout is " + loadTimeout + ".",
					"Give a positive time, or zero for no limit.");
		}
	}

}
