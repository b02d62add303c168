/** What the auto-configuration makes of the actuator: health, meters and the endpoint. */
@NullMarked
package io.tensorflux.actuator.spi;

import org.jspecify.annotations.NullMarked;
