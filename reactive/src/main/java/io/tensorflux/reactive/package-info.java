/** Reactor operators that run TensorFlow functions. */
@NullMarked
package io.tensorflux.reactive;

import org.jspecify.annotations.NullMarked;
