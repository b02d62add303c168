/** What the engine can tell other modules about the ops of a graph. */
@NullMarked
package io.tensorflux.spi.graph;

import org.jspecify.annotations.NullMarked;
