package io.tensorflux.monitoring.internal.log;

import org.jspecify.annotations.Nullable;

/** Finds the trace that a caller is in. */
@FunctionalInterface
public interface TraceIds {

	/**
	 * Returns the id of that observation's trace or, without one, of the calling
	 * thread's.
	 */
	@Nullable String find(@Nullable Object observation);

}
