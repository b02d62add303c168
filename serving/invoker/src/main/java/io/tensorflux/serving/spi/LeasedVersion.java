package io.tensorflux.serving.spi;

import io.tensorflux.ModelVersion;

/**
 * The version that will answer a call, as its decoder sees it. The call goes to the
 * function that the decoder asked for last, or else to the target's.
 */
public interface LeasedVersion {

	ModelVersion version();

	/** Returns the function that the call goes to. */
	ServedFunction function();

	/** Sends the call to that signature, for a request that names its own. */
	ServedFunction function(String signature);

}
