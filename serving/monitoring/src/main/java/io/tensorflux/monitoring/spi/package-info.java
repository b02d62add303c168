/** What the auto-configuration, the actuator and the server use of monitoring. */
@NullMarked
package io.tensorflux.monitoring.spi;

import org.jspecify.annotations.NullMarked;
