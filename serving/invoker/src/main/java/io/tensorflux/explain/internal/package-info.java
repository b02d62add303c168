/** Finds Shapley values by running a function on mixtures of two rows. */
@NullMarked
package io.tensorflux.explain.internal;

import org.jspecify.annotations.NullMarked;
