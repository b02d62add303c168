package io.tensorflux.repository.spi;

import java.util.Set;

import org.jspecify.annotations.Nullable;

import io.tensorflux.Backend;
import io.tensorflux.ConfigurationException;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;

/**
 * What is loaded of a version, and how strictly it is checked.
 *
 * @param requireSamples whether a version without samples is refused
 * @param tolerance how far a float may be from a sample's, as a share of the largest
 * value of that output
 * @param warmupRequests whether the requests in its warm-up file are run
 * @param tags which MetaGraph is loaded; with none, the only one or the one for serving
 * @param optimize whether its graph is rewritten, or null to do as the context does
 * @param backend what runs its faster graph, or null to do as the context does
 * @param precision what is tried beside the exact rewrites
 */
public record AdmissionOptions(boolean requireSamples, double tolerance, boolean warmupRequests, Set<String> tags,
		@Nullable Boolean optimize, @Nullable Backend backend, Precision precision) {

	public static final AdmissionOptions DEFAULTS = new AdmissionOptions(false, OptimizeOptions.ROUNDING, true,
			Set.of(), null, null, Precision.FLOAT32);

	public AdmissionOptions {
		if (!(tolerance >= 0)) {
			throw new ConfigurationException("The tolerance for samples is " + tolerance + ".", "Give zero or more.");
		}
	}

}
