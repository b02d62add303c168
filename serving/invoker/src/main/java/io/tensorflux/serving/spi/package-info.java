/**
 * The one way to a model. Every front end calls through the
 * {@link io.tensorflux.serving.spi.Invoker}. It is no API for applications, and may
 * change in any release.
 */
@NullMarked
package io.tensorflux.serving.spi;

import org.jspecify.annotations.NullMarked;
