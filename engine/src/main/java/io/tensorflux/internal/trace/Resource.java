package io.tensorflux.internal.trace;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.capi.Handle;
import io.tensorflux.internal.capi.NativeRuntime;

/**
 * State that the context owns, such as a variable. A trace receives its handle as a
 * hidden argument.
 */
public interface Resource {

	/** Returns the op that makes the handle. */
	NodeDef definition();

	/**
	 * Returns the handle, creating the state if it does not exist. It stays valid as long
	 * as the runtime.
	 */
	Handle handle();

	NativeRuntime runtime();

}
