/** Where the front ends ask for explanations. */
@NullMarked
package io.tensorflux.explain.spi;

import org.jspecify.annotations.NullMarked;
