/**
 * Rewrites a graph into a faster one with the same answers, and checks that it is both.
 */
@NullMarked
package io.tensorflux.internal.optimize;

import org.jspecify.annotations.NullMarked;
