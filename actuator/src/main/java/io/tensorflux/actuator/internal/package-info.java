/** The endpoint, health and meters. */
@NullMarked
package io.tensorflux.actuator.internal;

import org.jspecify.annotations.NullMarked;
