/** Variables and functions on disk, in TensorFlow's formats. */
@NullMarked
package io.tensorflux.internal.store;

import org.jspecify.annotations.NullMarked;
