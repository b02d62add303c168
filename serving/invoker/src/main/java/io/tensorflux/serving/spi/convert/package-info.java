/** Decides, for every front end, what a caller's value becomes in a tensor. */
@NullMarked
package io.tensorflux.serving.spi.convert;

import org.jspecify.annotations.NullMarked;
