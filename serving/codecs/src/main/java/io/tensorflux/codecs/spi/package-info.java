/** Converts values and JSON to tensors and back, for every front end. */
@NullMarked
package io.tensorflux.codecs.spi;

import org.jspecify.annotations.NullMarked;
