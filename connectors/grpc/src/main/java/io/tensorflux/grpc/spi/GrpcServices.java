package io.tensorflux.grpc.spi;

import io.grpc.BindableService;
import org.jspecify.annotations.Nullable;

import io.tensorflux.grpc.internal.DefaultGrpcServices;
import io.tensorflux.protocol.spi.ServedModels;

/** The services for Spring gRPC to serve, behind the application's interceptors. */
public interface GrpcServices {

	/** Without {@code loadEnabled}, clients may not load, unload or reload models. */
	static GrpcServices of(ServedModels models, boolean loadEnabled) {
		return new DefaultGrpcServices(models, loadEnabled);
	}

	/** Returns TF Serving's {@code PredictionService}. */
	BindableService prediction();

	/**
	 * Returns TF Serving's {@code ModelService}, which needs a reloader to take a config.
	 */
	BindableService models(@Nullable ConfigReloader reloader);

	/** Returns the Open Inference Protocol's {@code GRPCInferenceService}. */
	BindableService inference();

}
