package io.tensorflux.spi;

/** A queue or dataset that leads to its context, for callers that need its threads. */
public interface ContextOwned {

	ManagedContext context();

}
