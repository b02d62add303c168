/** Compares recent traffic with a baseline. */
@NullMarked
package io.tensorflux.monitoring.spi.drift;

import org.jspecify.annotations.NullMarked;
