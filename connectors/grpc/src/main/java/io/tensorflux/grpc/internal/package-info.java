/** The gRPC services. They only decode, call the invoker and encode. */
@NullMarked
package io.tensorflux.grpc.internal;

import org.jspecify.annotations.NullMarked;
