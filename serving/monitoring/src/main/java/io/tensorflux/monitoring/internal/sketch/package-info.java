/** Bounded summaries of the values that pass through a function. */
@NullMarked
package io.tensorflux.monitoring.internal.sketch;

import org.jspecify.annotations.NullMarked;
