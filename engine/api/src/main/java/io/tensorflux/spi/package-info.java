/**
 * What the engine offers to the other modules of Tensorflux. It is no API for
 * applications, and may change in any release.
 */
@NullMarked
package io.tensorflux.spi;

import org.jspecify.annotations.NullMarked;
