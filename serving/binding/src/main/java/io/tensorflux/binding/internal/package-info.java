/**
 * Converts between an application's own types and rows of tensors, for every front end
 * that has such types.
 */
@NullMarked
package io.tensorflux.binding.internal;

import org.jspecify.annotations.NullMarked;
