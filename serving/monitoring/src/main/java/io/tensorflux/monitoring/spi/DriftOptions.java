package io.tensorflux.monitoring.spi;

import java.util.Set;

import io.tensorflux.ConfigurationException;

/**
 * How a model's traffic is watched.
 *
 * @param windowRows how many recent rows are compared, and how many make a baseline
 * @param exclude the inputs and outputs that are not watched
 * @param showValues the inputs and outputs whose bins may show what callers sent
 */
public record DriftOptions(int windowRows, Set<String> exclude, Set<String> showValues) {

	public DriftOptions {
		if (windowRows < 100) {
			throw new ConfigurationException(
					"The window for drift has " + windowRows + " rows, which is too few to tell drift from chance.",
					"Set drift.window-rows to 100 or more; 1000 is the default.");
		}
	}

}
