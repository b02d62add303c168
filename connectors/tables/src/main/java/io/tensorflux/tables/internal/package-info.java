/** Binds columns to inputs, and gathers rows into blocks of tensors. */
@NullMarked
package io.tensorflux.tables.internal;

import org.jspecify.annotations.NullMarked;
