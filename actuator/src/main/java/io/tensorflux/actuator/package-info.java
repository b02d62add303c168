/** The {@code tensorflow} endpoint and the meters. The starter wires them. */
@NullMarked
package io.tensorflux.actuator;

import org.jspecify.annotations.NullMarked;
