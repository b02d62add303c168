/** Rollouts, drift and the request log, each an interceptor of a model's calls. */
@NullMarked
package io.tensorflux.monitoring.internal;

import org.jspecify.annotations.NullMarked;
