/**
 * What goes into a call and what comes out, and the options by which calls share batches.
 */
@NullMarked
package io.tensorflux.serving.spi.batch;

import org.jspecify.annotations.NullMarked;
