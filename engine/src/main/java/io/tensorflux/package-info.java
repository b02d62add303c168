/**
 * Tensors, the context that owns TensorFlow, models and traced functions. Start at
 * {@link io.tensorflux.TfContext}.
 * <p>
 * Of the interfaces here, {@link io.tensorflux.GraphFunction},
 * {@link io.tensorflux.Initializer} and {@link io.tensorflux.ConfigCustomizer} are for
 * you to implement. Get the others from the library, which accepts only its own.
 */
@NullMarked
package io.tensorflux;

import org.jspecify.annotations.NullMarked;
