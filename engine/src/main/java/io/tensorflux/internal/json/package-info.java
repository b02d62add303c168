/** Tensors in TF Serving's JSON. */
@NullMarked
package io.tensorflux.internal.json;

import org.jspecify.annotations.NullMarked;
