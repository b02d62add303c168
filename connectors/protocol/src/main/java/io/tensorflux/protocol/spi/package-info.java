/** What the auto-configuration gives to the HTTP routes and the gRPC services. */
@NullMarked
package io.tensorflux.protocol.spi;

import org.jspecify.annotations.NullMarked;
