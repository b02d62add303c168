package io.tensorflux.monitoring.spi;

import org.jspecify.annotations.Nullable;

/** Finds the trace that a caller is in. */
@FunctionalInterface
public interface TraceIds {

	/**
	 * Returns the id of the observation's trace, or of the calling thread's if none is
	 * given.
	 */
	@Nullable String find(@Nullable Object observation);

}
