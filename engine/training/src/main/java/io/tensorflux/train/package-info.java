/** Optimisers, losses and checkpoints. */
@NullMarked
package io.tensorflux.train;

import org.jspecify.annotations.NullMarked;
