/** Traced functions: their declarations, their cached traces, and calls to them. */
@NullMarked
package io.tensorflux.internal.function;

import org.jspecify.annotations.NullMarked;
