/**
 * Tensors, the context that owns TensorFlow, models and traced functions. Start at
 * {@link io.tensorflux.TfContext}.
 * <p>
 * Of the interfaces here, {@link io.tensorflux.GraphFunction},
 * {@link io.tensorflux.Initializer} and {@link io.tensorflux.ConfigCustomizer} are for
 * you to implement. Get the others from the library: they may gain methods, as enums may
 * gain constants.
 */
@NullMarked
package io.tensorflux;

import org.jspecify.annotations.NullMarked;
