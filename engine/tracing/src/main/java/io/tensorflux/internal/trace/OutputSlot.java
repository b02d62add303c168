package io.tensorflux.internal.trace;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.graph.Port;

/**
 * One output of a recorded op. While tracing, it has a shadow in the scratch graph. In an
 * eager scope, the handle is its value.
 */
record OutputSlot(DataType type, Shape shape, @Nullable Port shadow, @Nullable EagerHandle handle) {
}
