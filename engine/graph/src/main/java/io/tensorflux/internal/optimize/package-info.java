/** Rewrites a graph into a faster one, and checks its answers and its speed. */
@NullMarked
package io.tensorflux.internal.optimize;

import org.jspecify.annotations.NullMarked;
