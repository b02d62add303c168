/** The pools and the timer of a context. */
@NullMarked
package io.tensorflux.internal.threads;

import org.jspecify.annotations.NullMarked;
