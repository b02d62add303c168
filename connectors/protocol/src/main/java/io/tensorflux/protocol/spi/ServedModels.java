package io.tensorflux.protocol.spi;

import java.time.Duration;
import java.util.function.BooleanSupplier;

import io.tensorflux.TfContext;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;

/**
 * The models that HTTP and gRPC serve. Give the same instance to both, so that they show
 * the same models and share one memory budget.
 */
public interface ServedModels {

	/** Serves the catalog's models, and reports whether the application is ready. */
	static ServedModels of(TfContext context, ModelCatalog catalog, ProtocolOptions options, BooleanSupplier ready) {
		return new ProtocolContext(catalog, Invoker.of(context), options, ready);
	}

	/** Returns the same models, for only those callers that the rule allows. */
	ServedModels guardedBy(AccessRule rule);

	/** Tells whether the application takes traffic. */
	boolean isReady();

	/**
	 * Refuses new calls from now on, and fails those that still run after that time. It
	 * does not wait.
	 */
	void drainWithin(Duration time);

	/** Takes calls again, after a drain. */
	void resume();

	/** Returns the memory that requests hold at present, which is zero when idle. */
	long bytesInFlight();

}
