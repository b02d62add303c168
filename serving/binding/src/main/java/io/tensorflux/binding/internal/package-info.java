/** Converts between an application's own types and rows of tensors. */
@NullMarked
package io.tensorflux.binding.internal;

import org.jspecify.annotations.NullMarked;
