package io.tensorflux.serving.spi.repository;

import java.util.Set;

import io.tensorflux.ConfigurationException;
import io.tensorflux.serving.internal.compare.TensorComparison;

/**
 * What is loaded of a version, and how strictly it is checked.
 *
 * @param requireSamples whether a version without samples is refused
 * @param tolerance how far a float may be from a sample's, as a share of the largest
 * value of that output
 * @param warmupRequests whether the requests in its warm-up file are run
 * @param tags which MetaGraph is loaded; with none, the only one or the one for serving
 */
public record AdmissionOptions(boolean requireSamples, double tolerance, boolean warmupRequests, Set<String> tags) {

	public static final AdmissionOptions DEFAULTS = new AdmissionOptions(false, TensorComparison.TOLERANCE, true,
			Set.of());

	public AdmissionOptions {
		if (!(tolerance >= 0)) {
			throw new ConfigurationException("The tolerance for samples is " + tolerance + ".", "Give zero or more.");
		}
	}

}
