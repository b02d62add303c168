/** Compares answers that should be equal. */
@NullMarked
package io.tensorflux.serving.internal.compare;

import org.jspecify.annotations.NullMarked;
