package io.tensorflux.spi;

import org.jspecify.annotations.Nullable;

import io.tensorflux.Backend;

/**
 * How a model's graph is rewritten.
 *
 * @param enabled whether it is rewritten at all, or null to do as the context does
 * @param backend what runs the faster graph, or null to do as the context does
 * @param precision what is tried beside the exact rewrites
 * @param tolerance how far an answer may move, as a share of the largest value of its
 * output. Exact rewrites never get more than {@link #ROUNDING}.
 */
public record OptimizeOptions(@Nullable Boolean enabled, @Nullable Backend backend, Precision precision,
		double tolerance) {

	/** Exact rewrites round in another order, and may move a value by this share. */
	public static final double ROUNDING = 1e-4;

	public static final OptimizeOptions DEFAULTS = new OptimizeOptions(null, null, Precision.FLOAT32, ROUNDING);

}
