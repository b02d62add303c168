/** What the ready server shares with the auto-configuration. */
@NullMarked
package io.tensorflux.autoconfigure.spi;

import org.jspecify.annotations.NullMarked;
