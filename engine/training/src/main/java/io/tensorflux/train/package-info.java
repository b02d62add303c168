/** Layers, losses, optimisers, checkpoints, and the loop that trains with them. */
@NullMarked
package io.tensorflux.train;

import org.jspecify.annotations.NullMarked;
