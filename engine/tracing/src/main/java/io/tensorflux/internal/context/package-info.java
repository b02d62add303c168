/** Puts the parts of a context together. */
@NullMarked
package io.tensorflux.internal.context;

import org.jspecify.annotations.NullMarked;
