package io.tensorflux.internal.admission;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensors;

/**
 * Lets another module prepare itself with real inputs, before a version takes traffic.
 */
@FunctionalInterface
public interface SampleListener {

	void answered(GraphFunction function, Tensors sample);

}
