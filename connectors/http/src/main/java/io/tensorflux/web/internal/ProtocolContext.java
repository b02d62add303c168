package io.tensorflux.web.internal;

import java.util.function.BooleanSupplier;

import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;

/**
 * What the REST routes and the gRPC services share, so that they show the same models
 * within the same limits.
 *
 * @param catalog the exposed models and functions
 * @param invoker the way to them
 * @param options the limits
 * @param budget the memory for all requests of both
 * @param ready whether the application takes traffic
 */
public record ProtocolContext(ModelCatalog catalog, Invoker invoker, WebOptions options, MemoryBudget budget,
		BooleanSupplier ready) {
}
