/** The gRPC services, as the auto-configuration and the ready server see them. */
@NullMarked
package io.tensorflux.grpc.spi;

import org.jspecify.annotations.NullMarked;
