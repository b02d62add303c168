package io.tensorflux;

import org.tensorflow.proto.ConfigProto;

/**
 * Changes TensorFlow's raw configuration after the options have been written into it. In
 * Spring, declare it as a bean.
 */
@FunctionalInterface
public interface ConfigCustomizer {

	/** Called once, as the context is made. */
	void customize(ConfigProto.Builder config);

}
