/** Offers the invoker as a Mono and a Flux, to the front ends that use Reactor. */
@NullMarked
package io.tensorflux.reactive.spi;

import org.jspecify.annotations.NullMarked;
