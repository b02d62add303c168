package io.tensorflux.grpc.internal;

/**
 * Follows a list of models as TF Serving's {@code --model_config_file} has it. The ready
 * server is one.
 */
@FunctionalInterface
public interface ConfigReloader {

	/**
	 * Serves the models that the text lists, waits for them, and unloads the others that
	 * it had served. It throws if one cannot be served.
	 */
	void reload(String config);

}
