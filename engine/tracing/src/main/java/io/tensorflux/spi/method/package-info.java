/** Turns annotated Java methods into traced functions, for the module that finds them. */
@NullMarked
package io.tensorflux.spi.method;

import org.jspecify.annotations.NullMarked;
