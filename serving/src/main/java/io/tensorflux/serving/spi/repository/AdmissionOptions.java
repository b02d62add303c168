package io.tensorflux.serving.spi.repository;

import io.tensorflux.ConfigurationException;
import io.tensorflux.serving.internal.compare.TensorComparison;

/**
 * How strict admission is.
 *
 * @param requireSamples whether a version without samples is refused
 * @param tolerance how far a float may be from a sample's, as a share of the largest
 * value of that output
 */
public record AdmissionOptions(boolean requireSamples, double tolerance) {

	public static final AdmissionOptions DEFAULTS = new AdmissionOptions(false, TensorComparison.TOLERANCE);

	public AdmissionOptions {
		if (!(tolerance >= 0)) {
			throw new ConfigurationException("The tolerance for samples is " + tolerance + ".", "Give zero or more.");
		}
	}

}
