/**
 * The endpoint, health and meters. The public classes are those that the
 * auto-configuration makes.
 */
@NullMarked
package io.tensorflux.actuator.internal;

import org.jspecify.annotations.NullMarked;
