/** Pairs the types of a Java method with the signature of a function. */
@NullMarked
package io.tensorflux.binding.spi;

import org.jspecify.annotations.NullMarked;
