/** Decides, for every front end, what a caller's value becomes in a tensor. */
@NullMarked
package io.tensorflux.codecs.internal.convert;

import org.jspecify.annotations.NullMarked;
