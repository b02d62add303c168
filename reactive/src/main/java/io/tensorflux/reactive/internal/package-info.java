/**
 * The Invoker as a Mono and as a Flux operator, for the front ends that are built on
 * Reactor.
 */
@NullMarked
package io.tensorflux.reactive.internal;

import org.jspecify.annotations.NullMarked;
