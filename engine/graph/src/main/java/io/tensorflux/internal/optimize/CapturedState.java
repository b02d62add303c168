package io.tensorflux.internal.optimize;

import org.tensorflow.proto.NodeDef;

/** A variable, weight or table that a program takes after its arguments. */
public interface CapturedState {

	/** Returns the op that makes it, or a placeholder that describes it. */
	NodeDef definition();

}
