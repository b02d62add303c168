package io.tensorflux;

import java.time.Duration;

/**
 * Checks the values of options. TensorFlow aborts the process when it cannot start the
 * threads that it was asked for.
 */
final class OptionChecks {

	private static final int MAX_COUNT = 1024;

	private static final Duration MAX_DURATION = Duration.ofDays(3650);

	private OptionChecks() {
	}

	static int count(String name, int value) {
		if (value < 1 || value > MAX_COUNT) {
			throw new ConfigurationException("The option %s is %s.".formatted(name, value),
					"Give a number from 1 to " + MAX_COUNT + ", or leave it unset.");
		}
		return value;
	}

	static Duration duration(String name, Duration value) {
		if (value.isNegative() || value.compareTo(MAX_DURATION) > 0) {
			throw new ConfigurationException("The option %s is %s.".formatted(name, value),
					"Give a duration from zero to ten years.");
		}
		return value;
	}

}
