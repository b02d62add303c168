package io.tensorflux.grpc.spi;

import io.grpc.BindableService;
import io.grpc.DecompressorRegistry;
import org.jspecify.annotations.Nullable;

import io.tensorflux.grpc.internal.DeflateDecompressor;
import io.tensorflux.grpc.internal.InferenceService;
import io.tensorflux.grpc.internal.TfServingServices;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.protocol.spi.ServedModels;

/** Makes the services for Spring gRPC to serve, behind the application's interceptors. */
public interface GrpcServices {

	/** Returns TF Serving's {@code PredictionService}. */
	static BindableService prediction(ServedModels models) {
		return new TfServingServices((ProtocolContext) models).prediction();
	}

	/**
	 * Returns TF Serving's {@code ModelService}. It takes a new config only if loading is
	 * enabled and there is a reloader.
	 */
	static BindableService models(ServedModels models, boolean loadEnabled, @Nullable ConfigReloader reloader) {
		return new TfServingServices((ProtocolContext) models).models(loadEnabled, reloader);
	}

	/** Returns the Open Inference Protocol's {@code GRPCInferenceService}. */
	static BindableService inference(ServedModels models, boolean loadEnabled) {
		return new InferenceService((ProtocolContext) models, loadEnabled).bind();
	}

	/** Returns gRPC's usual encodings, and {@code deflate} for Triton's clients. */
	static DecompressorRegistry decompressors() {
		return DecompressorRegistry.getDefaultInstance().with(new DeflateDecompressor(), true);
	}

	/**
	 * Serves the models of a list in the format of TF Serving's
	 * {@code --model_config_file}. Only the ready server has an implementation.
	 */
	@FunctionalInterface
	interface ConfigReloader {

		/**
		 * Serves the models that the text lists, waits for them, and unloads the others
		 * that it had served. It throws if one cannot be served.
		 */
		void reload(String config);

	}

}
