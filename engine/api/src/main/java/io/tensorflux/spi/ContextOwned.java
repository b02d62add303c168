package io.tensorflux.spi;

import org.jspecify.annotations.Nullable;

/** A queue, dataset or run of a training, for callers that need its threads. */
public interface ContextOwned {

	/** Returns null if a training's step is the user's own function. */
	@Nullable ManagedContext context();

}
