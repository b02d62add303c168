/**
 * Tensors, the context that owns TensorFlow, models and traced functions. Start at
 * {@link io.tensorflux.TfContext}.
 */
@NullMarked
package io.tensorflux;

import org.jspecify.annotations.NullMarked;
