/**
 * What HTTP and gRPC share: the way of a call, its limits, and what is said about models.
 */
@NullMarked
package io.tensorflux.protocol.internal;

import org.jspecify.annotations.NullMarked;
