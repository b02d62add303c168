package io.tensorflux.train;

import io.tensorflux.ConfigurationException;

/** Checks the numbers that training is set up with. Each method returns its value. */
final class NumberChecks {

	private NumberChecks() {
	}

	static double positive(String name, double value) {
		if (!Double.isFinite(value) || value <= 0) {
			throw new ConfigurationException("The " + name + " is " + value + ".", "Give a number above zero.");
		}
		return value;
	}

	static int count(String name, int value) {
		if (value <= 0) {
			throw new ConfigurationException("The " + name + " is " + value + ".", "Give a number above zero.");
		}
		return value;
	}

	static double fraction(String name, double value) {
		if (Double.isNaN(value) || value < 0 || value >= 1) {
			throw new ConfigurationException("The " + name + " is " + value + ".",
					"Give a number from 0 up to, but without, 1.");
		}
		return value;
	}

}
