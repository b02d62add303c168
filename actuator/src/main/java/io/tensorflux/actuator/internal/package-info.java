/** The endpoint with its descriptions and drawings, the health check and the meters. */
@NullMarked
package io.tensorflux.actuator.internal;

import org.jspecify.annotations.NullMarked;
