/**
 * The HTTP protocols: one layer, with an adapter each for WebFlux and Spring MVC. The
 * public classes are those that the auto-configuration makes.
 */
@NullMarked
package io.tensorflux.web.internal;

import org.jspecify.annotations.NullMarked;
