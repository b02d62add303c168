/** A call's inputs and outputs, and the options by which calls share batches. */
@NullMarked
package io.tensorflux.serving.spi.batch;

import org.jspecify.annotations.NullMarked;
