package io.tensorflux.internal.trace;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.graph.Port;

/**
 * One output of a recorded op.
 *
 * @param type the element type
 * @param shape what is known of the shape
 * @param shadow while tracing, its counterpart in the scratch graph
 * @param handle in an eager scope, its value
 */
record OutputSlot(DataType type, Shape shape, @Nullable Port shadow, @Nullable EagerHandle handle) {
}
