/** Joins rollouts, drift and the request log to the repository and the invoker. */
@NullMarked
package io.tensorflux.monitoring.internal;

import org.jspecify.annotations.NullMarked;
