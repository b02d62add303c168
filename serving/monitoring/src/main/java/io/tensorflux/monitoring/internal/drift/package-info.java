/** Compares recent traffic with a baseline. */
@NullMarked
package io.tensorflux.monitoring.internal.drift;

import org.jspecify.annotations.NullMarked;
