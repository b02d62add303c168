/**
 * Puts programs and their state into TensorFlow's sessions. This is the TensorFlow back
 * end.
 */
@NullMarked
package io.tensorflux.internal.session;

import org.jspecify.annotations.NullMarked;
