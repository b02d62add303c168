package io.tensorflux.grpc.spi;

/**
 * Serves the models of a list in the format of TF Serving's {@code --model_config_file}.
 * Only the ready server has an implementation.
 */
@FunctionalInterface
public interface ConfigReloader {

	/**
	 * Serves the models that the text lists, waits for them, and unloads the others that
	 * it had served. It throws if one cannot be served.
	 */
	void reload(String config);

}
