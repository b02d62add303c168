/** The HTTP protocols: one layer, with an adapter each for WebFlux and Spring MVC. */
@NullMarked
package io.tensorflux.web.internal;

import org.jspecify.annotations.NullMarked;
