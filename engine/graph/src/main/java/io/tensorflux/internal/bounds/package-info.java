/**
 * Keeps a call from asking an op for more memory than a limit allows, or for a size on
 * which TensorFlow would end the process.
 */
@NullMarked
package io.tensorflux.internal.bounds;

import org.jspecify.annotations.NullMarked;
