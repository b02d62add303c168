/** The part of the API whose methods record ops: control flow, gradients and datasets. */
@NullMarked
package io.tensorflux;

import org.jspecify.annotations.NullMarked;
