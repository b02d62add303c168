/** Implements the operator that sends a stream through the invoker. */
@NullMarked
package io.tensorflux.reactive.internal;

import org.jspecify.annotations.NullMarked;
