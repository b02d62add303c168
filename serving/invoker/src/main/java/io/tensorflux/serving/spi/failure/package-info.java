/** Sorts failures into the kinds by which every front end and the meters report them. */
@NullMarked
package io.tensorflux.serving.spi.failure;

import org.jspecify.annotations.NullMarked;
