/**
 * The only package that touches TensorFlow's C API. It frees nothing while a call is
 * using it, and counts what it holds.
 */
@NullMarked
package io.tensorflux.internal.capi;

import org.jspecify.annotations.NullMarked;
